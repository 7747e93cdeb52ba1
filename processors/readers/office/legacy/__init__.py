"""Word and Excel files from before 2007, and RTF."""
