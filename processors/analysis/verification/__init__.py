"""Whether an analysis is borne out by its evidence."""
