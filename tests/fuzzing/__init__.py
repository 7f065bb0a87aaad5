"""Fuzzers for the parsers. `python -m tests.fuzzing --help` says how to run them."""
