"""Bounded tools. Importing this starts nothing, and each adapter loads when it is first used."""
