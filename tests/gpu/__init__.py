"""The GPU path, without a card."""
