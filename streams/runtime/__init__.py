"""Kafka, Redis, blobs and processes: what the agents stand on."""
