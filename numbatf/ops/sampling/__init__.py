"""Random distributions, shuffles and crops."""
