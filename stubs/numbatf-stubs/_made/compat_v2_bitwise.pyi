# Written by `python -m tools.stubs`.
def bitwise_and(x, y, name=None):
    """The bits that are set in both."""
def bitwise_or(x, y, name=None):
    """The bits that are set in either."""
def bitwise_xor(x, y, name=None):
    """The bits that are set in just one."""
def invert(x, name=None):
    """Every bit flipped."""
def left_shift(x, y, name=None):
    """x << y."""
def right_shift(x, y, name=None):
    """x >> y, which keeps the sign of a signed x."""
