"""Evidence memory on Kafka: what joins a scope, and the commands that read it."""
