"""Raises what TensorFlow writes to numbatf's forms: one kind of variable, If, While and rows."""
