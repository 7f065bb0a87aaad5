# Written by `python -m tools.stubs`.
def abs(x, name=None):
    """The absolute value, which is real even if x is complex."""
def acos(x, name=None):
    """The inverse cosine, from 0 to pi."""
def acosh(x, name=None):
    """The inverse hyperbolic cosine."""
def add(x, y, name=None):
    """x + y. Strings are joined."""
def asin(x, name=None):
    """The inverse sine, from -pi / 2 to pi / 2."""
def asinh(x, name=None):
    """The inverse hyperbolic sine."""
def assert_equal(x, y, message=None, summarize=None, name=None):
    """An op that fails unless x == y everywhere. Constants fail at once."""
def assert_greater(x, y, message=None, summarize=None, name=None):
    """An op that fails unless x > y everywhere. Constants fail at once."""
def assert_less(x, y, message=None, summarize=None, name=None):
    """An op that fails unless x < y everywhere. Constants fail at once."""
def atan(x, name=None):
    """The inverse tangent, from -pi / 2 to pi / 2."""
def atan2(y, x, name=None):
    """The angle of the point (x, y), from -pi to pi."""
def atanh(x, name=None):
    """The inverse hyperbolic tangent."""
def complex(real, imag, name=None):
    """real + imag * 1j, from two float32 or two float64 tensors."""
def cos(x, name=None):
    """The cosine of an angle in radians."""
def cosh(x, name=None):
    """The hyperbolic cosine."""
def equal(x, y, name=None):
    """x == y, for each element."""
def exp(x, name=None):
    """e to the power of x."""
def floor(x, name=None):
    """The largest whole number that is not above x."""
def greater(x, y, name=None):
    """x > y."""
def greater_equal(x, y, name=None):
    """x >= y."""
def identity(input, name=None):
    """The same value, as an op of its own: one that can have a name and wait for others."""
def less(x, y, name=None):
    """x < y."""
def less_equal(x, y, name=None):
    """x <= y."""
def logical_and(x, y, name=None):
    """x and y, for each element."""
def logical_not(x, name=None):
    """not x, for each element."""
def logical_or(x, y, name=None):
    """x or y, for each element."""
def maximum(x, y, name=None):
    """The larger of x and y, or NaN if either is."""
def minimum(x, y, name=None):
    """The smaller of x and y, or NaN if either is."""
def multiply(x, y, name=None):
    """x * y."""
def negative(x, name=None):
    """-x."""
def not_equal(x, y, name=None):
    """x != y, for each element."""
def pow(x, y, name=None):
    """x to the power of y."""
def realdiv(x, y, name=None):
    """x / y, with no change of dtype."""
def reduce_all(input_tensor, axis=None, keepdims=False, name=None):
    """Whether all are true over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_any(input_tensor, axis=None, keepdims=False, name=None):
    """Whether any is true over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_logsumexp(input_tensor, axis=None, keepdims=False, name=None):
    """log(reduce_sum(exp(input_tensor))), without overflow."""
def reduce_max(input_tensor, axis=None, keepdims=False, name=None):
    """The largest element over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_mean(input_tensor, axis=None, keepdims=False, name=None):
    """The mean over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_min(input_tensor, axis=None, keepdims=False, name=None):
    """The smallest element over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_prod(input_tensor, axis=None, keepdims=False, name=None):
    """The product over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_sum(input_tensor, axis=None, keepdims=False, name=None):
    """The sum over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def round(x, name=None):
    """As `rint`, but integers are accepted too."""
def saturate_cast(value, dtype, name=None):
    """As `cast`, but what lies outside the new dtype's range goes to the nearer end of it."""
def sigmoid(x, name=None):
    """1 / (1 + exp(-x))."""
def sign(x, name=None):
    """-1, 0 or 1, and NaN for NaN. For a complex number, x / abs(x)."""
def sin(x, name=None):
    """The sine of an angle in radians."""
def sinh(x, name=None):
    """The hyperbolic sine."""
def sqrt(x, name=None):
    """The square root."""
def square(x, name=None):
    """x * x."""
def stop_gradient(input, name=None):
    """The same value, which counts as a constant when gradients are taken."""
def subtract(x, y, name=None):
    """x - y."""
def tan(x, name=None):
    """The tangent of an angle in radians."""
def tanh(x, name=None):
    """The hyperbolic tangent."""
def tensor_scatter_nd_add(tensor, indices, updates, bad_indices_policy='', name=None):
    """`tensor`, with `updates` added where `gather_nd` would read them."""
def tensor_scatter_nd_max(tensor, indices, updates, bad_indices_policy='', name=None):
    """`tensor`, raised to at least `updates` where `gather_nd` would read them."""
def tensor_scatter_nd_min(tensor, indices, updates, bad_indices_policy='', name=None):
    """`tensor`, lowered to at most `updates` where `gather_nd` would read them."""
def tensor_scatter_nd_sub(tensor, indices, updates, bad_indices_policy='', name=None):
    """`tensor`, with `updates` subtracted where `gather_nd` would read them."""
def truediv(x, y, name=None):
    """x / y as in Python 3: integers give a float."""
def truncatediv(x, y, name=None):
    """x / y, rounded towards zero."""
def truncatemod(x, y, name=None):
    """The remainder of `truncatediv`, with the sign of x."""
