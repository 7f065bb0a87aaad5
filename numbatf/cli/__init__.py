"""The `numbatf` command."""
