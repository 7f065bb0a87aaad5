"""The ways in which TensorFlow 2's tensors and shapes differ from those of TensorFlow 1."""

int_dimensions = False
"""Whether a TensorShape gives ints and None, in place of Dimensions."""

elementwise_equality = False
"""Whether a program's `==` on tensors compares their elements, in place of their identity."""

resource_variables = False
"""The default of `use_resource`."""
