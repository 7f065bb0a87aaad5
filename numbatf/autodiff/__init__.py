"""Gradients, by one set of rules: those in the ops' records."""
