"""SparseTensor and its ops."""
