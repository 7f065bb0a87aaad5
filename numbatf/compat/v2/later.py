"""The top-level names of TensorFlow 2 that load on first use."""
