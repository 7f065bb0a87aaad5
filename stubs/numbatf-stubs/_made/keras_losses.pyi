# Written by `python -m tools.stubs`.
def deserialize(config, custom_objects=None, use_legacy_format=False, *, module_objects=None):
    """The object that a name or the result of `serialize` stands for, in either format."""
def get(identifier):
    """The object that `identifier` is, names or describes. A class is instantiated."""
def serialize(obj, use_legacy_format=False):
    """The object as plain data: a class name and a config, or a function's name."""
