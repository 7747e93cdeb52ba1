"""The work itself, as plain code: no Kafka, Faust or Redis."""
