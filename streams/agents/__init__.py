"""One file for each consumer. `topology.py` shows how they connect."""
