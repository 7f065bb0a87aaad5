"""What a program builds: dtypes, shapes, tensors, operations and graphs, and the op record."""
