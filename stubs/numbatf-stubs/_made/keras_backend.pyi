# Written by `python -m tools.stubs`.
def abs(x):
    """The magnitude of each element."""
def all(x, axis=None, keepdims=False):
    """Whether no element along `axis` is zero."""
def any(x, axis=None, keepdims=False):
    """Whether some element along `axis` is not zero."""
def cos(x):
    """The cosine of each element."""
def equal(x, y):
    """x == y, for each element."""
def exp(x):
    """e to the power of each element."""
def greater(x, y):
    """x > y, for each element."""
def greater_equal(x, y):
    """x >= y, for each element."""
def less(x, y):
    """x < y, for each element."""
def less_equal(x, y):
    """x <= y, for each element."""
def log(x):
    """The natural logarithm of each element."""
def max(x, axis=None, keepdims=False):
    """The largest element along `axis`."""
def maximum(x, y):
    """The larger of each pair of elements."""
def mean(x, axis=None, keepdims=False):
    """The mean along `axis`. Booleans count as floats."""
def min(x, axis=None, keepdims=False):
    """The smallest element along `axis`."""
def minimum(x, y):
    """The smaller of each pair of elements."""
def not_equal(x, y):
    """x != y, for each element."""
def prod(x, axis=None, keepdims=False):
    """The product along `axis`."""
def round(x):
    """The nearest integer to each element. A half goes to the even one."""
def sign(x):
    """-1, 0 or 1 for each element."""
def sin(x):
    """The sine of each element."""
def square(x):
    """The square of each element."""
def sum(x, axis=None, keepdims=False):
    """The sum along `axis`."""
