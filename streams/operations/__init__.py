"""Carrying out a tool call once, whatever dies in between."""
