# Written by `python -m tools.stubs`.
def add(inputs, **kwargs):
    """The sum of the inputs."""
def average(inputs, **kwargs):
    """The mean of the inputs."""
def deserialize(config, custom_objects=None, use_legacy_format=False, *, module_objects=None):
    """The object that a name or the result of `serialize` stands for, in either format."""
def maximum(inputs, **kwargs):
    """The largest of the inputs, for each element."""
def minimum(inputs, **kwargs):
    """The smallest of the inputs, for each element."""
def multiply(inputs, **kwargs):
    """The product of the inputs."""
def serialize(obj, use_legacy_format=False):
    """The object as plain data: a class name and a config, or a function's name."""
def subtract(inputs, **kwargs):
    """The first of two inputs less the second."""
