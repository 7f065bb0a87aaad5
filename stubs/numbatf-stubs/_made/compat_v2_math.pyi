# Written by `python -m tools.stubs`.
def angle(input, name=None):
    """The argument, from -pi to pi. For a real tensor it is pi where negative, and else zero."""
def approx_max_k(operand, k, reduction_dimension=-1, recall_target=0.95, reduction_input_size_override=-1, aggregate_to_topk=True, name=None):
    """The `k` largest values along an axis, and their indices. They are exact."""
def approx_min_k(operand, k, reduction_dimension=-1, recall_target=0.95, reduction_input_size_override=-1, aggregate_to_topk=True, name=None):
    """The `k` smallest values along an axis, and their indices. They are exact."""
def ceil(x, name=None):
    """The smallest whole number that is not below x."""
def conj(x, name=None):
    """The complex conjugate. A real tensor is returned as it is."""
def digamma(x, name=None):
    """The derivative of `lgamma`."""
def erf(x, name=None):
    """Gauss's error function."""
def erfc(x, name=None):
    """1 - erf(x), accurate for large x."""
def erfinv(x, name=None):
    """The inverse of `erf`."""
def expm1(x, name=None):
    """exp(x) - 1, accurate near zero."""
def floordiv(x, y, name=None):
    """x // y."""
def floormod(x, y, name=None):
    """x % y, with the sign of y."""
def imag(input, name=None):
    """The imaginary part, which is zero for a real tensor."""
def is_finite(x, name=None):
    """Which elements are neither infinite nor NaN."""
def is_inf(x, name=None):
    """Which elements are infinite."""
def is_nan(x, name=None):
    """Which elements are NaN."""
def lgamma(x, name=None):
    """The logarithm of the gamma function's absolute value."""
def log(x, name=None):
    """The natural logarithm."""
def log1p(x, name=None):
    """log(1 + x), accurate near zero."""
def log_sigmoid(x, name=None):
    """log(sigmoid(x)), accurate at both ends."""
def logical_xor(x, y, name='LogicalXor'):
    """Whether just one of x and y is true."""
def multiply_no_nan(x, y, name=None):
    """x * y, or zero where y is, whatever x may be."""
def ndtri(x, name=None):
    """The quantile function of the standard normal distribution."""
def real(input, name=None):
    """The real part. A real tensor is returned as it is."""
def reciprocal(x, name=None):
    """1 / x."""
def reciprocal_no_nan(x, name=None):
    """1 / x, or zero where x is."""
def reduce_std(input_tensor, axis=None, keepdims=False, name=None):
    """The square root of `reduce_variance`."""
def reduce_variance(input_tensor, axis=None, keepdims=False, name=None):
    """The mean of the squared distances from the mean."""
def rint(x, name=None):
    """The nearest whole number, and the even one on a tie."""
def rsqrt(x, name=None):
    """1 / sqrt(x)."""
def softplus(features, name=None):
    """log(1 + exp(features))."""
def softsign(features, name=None):
    """features / (1 + abs(features))."""
def squared_difference(x, y, name=None):
    """The square of the distance between x and y."""
def unsorted_segment_max(data, segment_ids, num_segments, name=None):
    """Row i is the maximum of the rows whose id is i, or the dtype's lowest number."""
def unsorted_segment_min(data, segment_ids, num_segments, name=None):
    """Row i is the minimum of the rows whose id is i, or the dtype's largest number."""
def unsorted_segment_prod(data, segment_ids, num_segments, name=None):
    """Row i is the product of the rows of `data` whose id is i."""
def unsorted_segment_sum(data, segment_ids, num_segments, name=None):
    """Row i is the sum of the rows of `data` whose id is i."""
def xdivy(x, y, name=None):
    """x / y, or zero where x is."""
def xlog1py(x, y, name=None):
    """x * log(1 + y), or zero where x is."""
def xlogy(x, y, name=None):
    """x * log(y), or zero where x is."""
