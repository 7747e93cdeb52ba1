"""Models: those that run here, and the client for those behind a server."""
