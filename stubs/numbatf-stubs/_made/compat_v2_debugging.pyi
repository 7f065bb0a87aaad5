# Written by `python -m tools.stubs`.
def assert_greater_equal(x, y, message=None, summarize=None, name=None):
    """An op that fails unless x >= y everywhere. Constants fail at once."""
def assert_less_equal(x, y, message=None, summarize=None, name=None):
    """An op that fails unless x <= y everywhere. Constants fail at once."""
def assert_negative(x, message=None, summarize=None, name=None):
    """An op that fails unless x < 0 everywhere. A constant fails at once."""
def assert_non_negative(x, message=None, summarize=None, name=None):
    """An op that fails unless x >= 0 everywhere. A constant fails at once."""
def assert_non_positive(x, message=None, summarize=None, name=None):
    """An op that fails unless x <= 0 everywhere. A constant fails at once."""
def assert_positive(x, message=None, summarize=None, name=None):
    """An op that fails unless x > 0 everywhere. A constant fails at once."""
def check_numerics(tensor, message, name=None):
    """The same tensor. The run fails if it, or its gradient, holds a NaN or an infinity."""
