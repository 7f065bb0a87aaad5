"""What TensorFlow 2 spells or does differently, as thin functions over the ops.

`numbatf.compat.v2` re-exports them. Here the ops also learn to take ragged and sparse tensors.
"""
