"""Datasets in GraphDefs, where TensorFlow orders their inputs otherwise and names functions."""
