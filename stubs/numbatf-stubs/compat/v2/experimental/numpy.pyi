# Written by `python -m tools.stubs`.
"""tf.experimental.numpy"""
from builtins import float as _type_float
from numbatf._made import compat_v2_experimental_numpy as _in_compat_v2_experimental_numpy
from numbatf.graph.tensor import Tensor as _ndarray
from numbatf.version2.numeric import allclose as allclose
from numbatf.version2.numeric import arange as arange
from numbatf.version2.numeric import array as array
from numbatf.version2.numeric import asarray as asarray
from numbatf.version2.numeric import clip as clip
from numbatf.version2.numeric import concatenate as concatenate
from numbatf.version2.numeric import diff as diff
from numbatf.version2.numeric import dot as dot
from numbatf.version2.numeric import hstack as hstack
from numbatf.version2.numeric import isclose as isclose
from numbatf.version2.numeric import moveaxis as moveaxis
from numbatf.version2.numeric import ones as ones
from numbatf.version2.numeric import ravel as ravel
from numbatf.version2.numeric import reshape as reshape
from numbatf.version2.numeric import stack as stack
from numbatf.version2.numeric import swapaxes as swapaxes
from numbatf.version2.numeric import take_along_axis as take_along_axis
from numbatf.version2.numeric import vstack as vstack
from numbatf.version2.numeric import where as where
from numbatf.version2.numeric import zeros as zeros
from numpy import bool as _bool_
from numpy import complex128 as complex128
from numpy import complex64 as complex64
from numpy import float16 as float16
from numpy import float32 as float32
from numpy import float64 as float64
from numpy import int16 as int16
from numpy import int32 as int32
from numpy import int64 as int64
from numpy import int8 as int8
from numpy import uint8 as uint8
from typing import Any as _type_Any
abs = _in_compat_v2_experimental_numpy.abs
add = _in_compat_v2_experimental_numpy.add
all = _in_compat_v2_experimental_numpy.all
any = _in_compat_v2_experimental_numpy.any
arccos = _in_compat_v2_experimental_numpy.arccos
arcsin = _in_compat_v2_experimental_numpy.arcsin
arctan = _in_compat_v2_experimental_numpy.arctan
arctan2 = _in_compat_v2_experimental_numpy.arctan2
argmax = _in_compat_v2_experimental_numpy.argmax
argmin = _in_compat_v2_experimental_numpy.argmin
bool_ = _bool_
ceil = _in_compat_v2_experimental_numpy.ceil
cos = _in_compat_v2_experimental_numpy.cos
cosh = _in_compat_v2_experimental_numpy.cosh
cumsum = _in_compat_v2_experimental_numpy.cumsum
deg2rad = _in_compat_v2_experimental_numpy.deg2rad
divide = _in_compat_v2_experimental_numpy.divide
e: _type_float
equal = _in_compat_v2_experimental_numpy.equal
exp = _in_compat_v2_experimental_numpy.exp
expm1 = _in_compat_v2_experimental_numpy.expm1
floor = _in_compat_v2_experimental_numpy.floor
hypot = _in_compat_v2_experimental_numpy.hypot
inf: _type_float
isfinite = _in_compat_v2_experimental_numpy.isfinite
isinf = _in_compat_v2_experimental_numpy.isinf
isnan = _in_compat_v2_experimental_numpy.isnan
log = _in_compat_v2_experimental_numpy.log
log10 = _in_compat_v2_experimental_numpy.log10
log1p = _in_compat_v2_experimental_numpy.log1p
log2 = _in_compat_v2_experimental_numpy.log2
max = _in_compat_v2_experimental_numpy.max
maximum = _in_compat_v2_experimental_numpy.maximum
mean = _in_compat_v2_experimental_numpy.mean
min = _in_compat_v2_experimental_numpy.min
minimum = _in_compat_v2_experimental_numpy.minimum
mod = _in_compat_v2_experimental_numpy.mod
multiply = _in_compat_v2_experimental_numpy.multiply
ndarray = _ndarray
newaxis: _type_Any
outer = _in_compat_v2_experimental_numpy.outer
pi: _type_float
power = _in_compat_v2_experimental_numpy.power
prod = _in_compat_v2_experimental_numpy.prod
rad2deg = _in_compat_v2_experimental_numpy.rad2deg
sign = _in_compat_v2_experimental_numpy.sign
sin = _in_compat_v2_experimental_numpy.sin
sinc = _in_compat_v2_experimental_numpy.sinc
sinh = _in_compat_v2_experimental_numpy.sinh
sqrt = _in_compat_v2_experimental_numpy.sqrt
square = _in_compat_v2_experimental_numpy.square
std = _in_compat_v2_experimental_numpy.std
subtract = _in_compat_v2_experimental_numpy.subtract
sum = _in_compat_v2_experimental_numpy.sum
tan = _in_compat_v2_experimental_numpy.tan
tanh = _in_compat_v2_experimental_numpy.tanh
