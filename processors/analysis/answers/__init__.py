"""Decide whether the sources answer a question, and with what, with no language model."""
