"""The checkpoint log, and its index and leases in Redis."""
