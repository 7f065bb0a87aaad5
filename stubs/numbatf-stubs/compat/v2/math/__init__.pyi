# Written by `python -m tools.stubs`.
"""tf.math, as TensorFlow 2 has it."""
from numbatf._made import compat_v2 as _in_compat_v2
from numbatf._made import compat_v2_math as _in_compat_v2_math
from numbatf.compat.v2.math import special as special
from numbatf.ops.checks.assertions import is_non_decreasing as is_non_decreasing
from numbatf.ops.checks.assertions import is_strictly_increasing as is_strictly_increasing
from numbatf.ops.maths.algebra import accumulate_n as accumulate_n
from numbatf.ops.maths.algebra import nextafter as nextafter
from numbatf.ops.maths.algebra import polyval as polyval
from numbatf.ops.maths.algebra import scalar_mul as scalar_mul
from numbatf.ops.maths.counting import zero_fraction as zero_fraction
from numbatf.ops.maths.cumulative import cumprod as cumprod
from numbatf.ops.maths.cumulative import cumsum as cumsum
from numbatf.ops.maths.cumulative import cumulative_logsumexp as cumulative_logsumexp
from numbatf.ops.maths.moments import reduce_euclidean_norm as reduce_euclidean_norm
from numbatf.ops.maths.norms import l2_normalize as l2_normalize
from numbatf.ops.maths.rare import erfcinv as erfcinv
from numbatf.ops.maths.rare import sobol_sample as sobol_sample
from numbatf.ops.maths.special import bessel_i0 as bessel_i0
from numbatf.ops.maths.special import bessel_i0e as bessel_i0e
from numbatf.ops.maths.special import bessel_i1 as bessel_i1
from numbatf.ops.maths.special import bessel_i1e as bessel_i1e
from numbatf.ops.maths.special import betainc as betainc
from numbatf.ops.maths.special import igamma as igamma
from numbatf.ops.maths.special import igammac as igammac
from numbatf.ops.maths.special import lbeta as lbeta
from numbatf.ops.maths.special import polygamma as polygamma
from numbatf.ops.maths.special import zeta as zeta
from numbatf.ops.segmenting.ordered import segment_max as segment_max
from numbatf.ops.segmenting.ordered import segment_mean as segment_mean
from numbatf.ops.segmenting.ordered import segment_min as segment_min
from numbatf.ops.segmenting.ordered import segment_prod as segment_prod
from numbatf.ops.segmenting.ordered import segment_sum as segment_sum
from numbatf.ops.segmenting.unsorted import unsorted_segment_mean as unsorted_segment_mean
from numbatf.ops.segmenting.unsorted import unsorted_segment_sqrt_n as unsorted_segment_sqrt_n
from numbatf.ops.shaping import invert_permutation as invert_permutation
from numbatf.version2.elementwise import add_n as add_n
from numbatf.version2.elementwise import divide as divide
from numbatf.version2.elementwise import divide_no_nan as divide_no_nan
from numbatf.version2.maths import argmax as argmax
from numbatf.version2.maths import argmin as argmin
from numbatf.version2.maths import bincount as bincount
from numbatf.version2.maths import confusion_matrix as confusion_matrix
from numbatf.version2.maths import count_nonzero as count_nonzero
from numbatf.version2.maths import in_top_k as in_top_k
from numbatf.version2.maths import log_softmax as log_softmax
from numbatf.version2.maths import softmax as softmax
from numbatf.version2.maths import top_k as top_k
abs = _in_compat_v2.abs
acos = _in_compat_v2.acos
acosh = _in_compat_v2.acosh
add = _in_compat_v2.add
angle = _in_compat_v2_math.angle
approx_max_k = _in_compat_v2_math.approx_max_k
approx_min_k = _in_compat_v2_math.approx_min_k
asin = _in_compat_v2.asin
asinh = _in_compat_v2.asinh
atan = _in_compat_v2.atan
atan2 = _in_compat_v2.atan2
atanh = _in_compat_v2.atanh
ceil = _in_compat_v2_math.ceil
conj = _in_compat_v2_math.conj
cos = _in_compat_v2.cos
cosh = _in_compat_v2.cosh
digamma = _in_compat_v2_math.digamma
equal = _in_compat_v2.equal
erf = _in_compat_v2_math.erf
erfc = _in_compat_v2_math.erfc
erfinv = _in_compat_v2_math.erfinv
exp = _in_compat_v2.exp
expm1 = _in_compat_v2_math.expm1
floor = _in_compat_v2.floor
floordiv = _in_compat_v2_math.floordiv
floormod = _in_compat_v2_math.floormod
greater = _in_compat_v2.greater
greater_equal = _in_compat_v2.greater_equal
imag = _in_compat_v2_math.imag
is_finite = _in_compat_v2_math.is_finite
is_inf = _in_compat_v2_math.is_inf
is_nan = _in_compat_v2_math.is_nan
less = _in_compat_v2.less
less_equal = _in_compat_v2.less_equal
lgamma = _in_compat_v2_math.lgamma
log = _in_compat_v2_math.log
log1p = _in_compat_v2_math.log1p
log_sigmoid = _in_compat_v2_math.log_sigmoid
logical_and = _in_compat_v2.logical_and
logical_not = _in_compat_v2.logical_not
logical_or = _in_compat_v2.logical_or
logical_xor = _in_compat_v2_math.logical_xor
maximum = _in_compat_v2.maximum
minimum = _in_compat_v2.minimum
mod = _in_compat_v2_math.floormod
multiply = _in_compat_v2.multiply
multiply_no_nan = _in_compat_v2_math.multiply_no_nan
ndtri = _in_compat_v2_math.ndtri
negative = _in_compat_v2.negative
not_equal = _in_compat_v2.not_equal
pow = _in_compat_v2.pow
real = _in_compat_v2_math.real
reciprocal = _in_compat_v2_math.reciprocal
reciprocal_no_nan = _in_compat_v2_math.reciprocal_no_nan
reduce_all = _in_compat_v2.reduce_all
reduce_any = _in_compat_v2.reduce_any
reduce_logsumexp = _in_compat_v2.reduce_logsumexp
reduce_max = _in_compat_v2.reduce_max
reduce_mean = _in_compat_v2.reduce_mean
reduce_min = _in_compat_v2.reduce_min
reduce_prod = _in_compat_v2.reduce_prod
reduce_std = _in_compat_v2_math.reduce_std
reduce_sum = _in_compat_v2.reduce_sum
reduce_variance = _in_compat_v2_math.reduce_variance
rint = _in_compat_v2_math.rint
round = _in_compat_v2.round
rsqrt = _in_compat_v2_math.rsqrt
sigmoid = _in_compat_v2.sigmoid
sign = _in_compat_v2.sign
sin = _in_compat_v2.sin
sinh = _in_compat_v2.sinh
softplus = _in_compat_v2_math.softplus
softsign = _in_compat_v2_math.softsign
sqrt = _in_compat_v2.sqrt
square = _in_compat_v2.square
squared_difference = _in_compat_v2_math.squared_difference
subtract = _in_compat_v2.subtract
tan = _in_compat_v2.tan
tanh = _in_compat_v2.tanh
truediv = _in_compat_v2.truediv
unsorted_segment_max = _in_compat_v2_math.unsorted_segment_max
unsorted_segment_min = _in_compat_v2_math.unsorted_segment_min
unsorted_segment_prod = _in_compat_v2_math.unsorted_segment_prod
unsorted_segment_sum = _in_compat_v2_math.unsorted_segment_sum
xdivy = _in_compat_v2_math.xdivy
xlog1py = _in_compat_v2_math.xlog1py
xlogy = _in_compat_v2_math.xlogy
