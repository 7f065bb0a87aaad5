"""Lookup tables: maps from strings or integers, of which each Session has its own."""
