"""Generated cases for every CPU kernel. `python -m tests.generated --help` runs any number."""
