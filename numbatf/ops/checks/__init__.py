"""Ops that watch or check values, or call back into Python."""
