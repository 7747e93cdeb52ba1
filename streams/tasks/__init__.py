"""What the stages of a task share: its lifecycle, its sources and its outcome."""
