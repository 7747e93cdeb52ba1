"""Evidence memory: its records, its index, claims and recall."""
