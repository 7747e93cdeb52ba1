"""The blob store, and the folders that sources come from."""
