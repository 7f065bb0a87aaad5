"""What programs use around their graphs: logs, flags and tests."""
