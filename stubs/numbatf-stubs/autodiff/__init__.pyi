# Written by `python -m tools.stubs`.
"""Gradients, by one set of rules: those in the ops' records."""
