"""One module for each kind of tool, and what they share."""
