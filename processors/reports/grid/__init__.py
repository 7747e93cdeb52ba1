"""The same questions over many files, read as a table."""
