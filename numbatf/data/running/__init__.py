"""What a dataset is while it runs: the ops, and the streams of arrays that they make."""
