"""Control flow: conditionals, loops and TensorArray."""
