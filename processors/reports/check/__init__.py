"""Checking a saved report folder, with no services."""
