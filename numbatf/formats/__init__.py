"""TensorFlow's messages and file formats."""
