"""Thin wrappers round aiokafka and Faust."""
