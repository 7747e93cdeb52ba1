"""Removing data: erasing tasks, purging topics and trimming consumed records."""
