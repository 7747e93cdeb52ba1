"""Look a figure up in a table by its row and column, and work others out from cited cells."""
