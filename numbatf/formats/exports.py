"""The formats' top-level names."""
