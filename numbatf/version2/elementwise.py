"""Elementwise functions that also take ragged tensors, and sparse ones where zero stays zero."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, nest
from numbatf.graph.convert import dtype_within
from numbatf.ops.maths import bits, guarded, smooth
from numbatf.ops.sparsity.tensors import SparseTensor
from numbatf.ops.uneven.tensors import RaggedTensor
from numbatf.version2.common import Name, has_ragged


def over_values(
    function: Callable[..., Any], operands: int = 1, sparse: bool = False
) -> Callable[..., Any]:
    """`function`, whose first `operands` may now be ragged. Dense ones pay for no check."""
    kinds = (RaggedTensor, SparseTensor) if sparse else RaggedTensor

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (TypeError, ValueError):
            if not any(isinstance(x, kinds) for x in nest.flatten([args, kwargs])):
                raise
        given = inspect.signature(function).bind(*args, **kwargs)
        first, rest = given.args[:operands], given.args[operands:]
        if isinstance(first[0], SparseTensor):
            return first[0].with_values(function(first[0].values, *rest, **given.kwargs))
        return applied(lambda *flat: function(*flat, *rest, **given.kwargs), *first)

    return call


def applied(function: Callable[..., Any], *operands: Any) -> Any:
    """`function` of the operands' matching elements."""
    return ops.uneven.broadcasting.applied(function, *operands)


def divide(x: Any, y: Any, name: Name = None) -> Any:
    """x / y, as a float even for integers."""
    return truediv(x, y, name)


@functools.partial(over_values, operands=2)
def divide_no_nan(x: Any, y: Any, name: Name = None) -> Any:
    """x / y, or zero where y is. Integers give a float."""
    x = ops.convert_to_tensor(x, dtype_hint=dtype_within(y))
    if x.dtype.is_integer:
        kind = dtypes.float64 if x.dtype.size > 2 else dtypes.float32
        x, y = ops.cast(x, kind), ops.cast(ops.convert_to_tensor(y, x.dtype), kind)
    return guarded.divide_no_nan(x, y, name)


@over_values
def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: Name = None,
) -> Any:
    """Each number or boolean as text, as printf writes it. Strings stay as they are."""
    x = ops.convert_to_tensor(input, name="input")
    if x.dtype is dtypes.string and width < 0:
        return x
    return ops.as_string(x, precision, scientific, shortest, width, fill, name)


def add_n(inputs: Any, name: Name = None) -> Any:
    """The sum of a list of tensors."""
    inputs = list(inputs) if isinstance(inputs, Iterator) else inputs
    if has_ragged(inputs):
        return applied(lambda *flat: ops.add_n(list(flat), name), *inputs)
    return ops.add_n(inputs, name)


abs = over_values(ops.abs, sparse=True)
erf = over_values(ops.erf, sparse=True)
negative = over_values(ops.negative, sparse=True)
sign = over_values(ops.sign, sparse=True)
sqrt = over_values(ops.sqrt, sparse=True)
square = over_values(ops.square, sparse=True)
tanh = over_values(ops.tanh, sparse=True)
identity = over_values(ops.identity, sparse=True)

acos = over_values(ops.acos)
acosh = over_values(ops.acosh)
angle = over_values(ops.angle)
asin = over_values(ops.asin)
asinh = over_values(ops.asinh)
atan = over_values(ops.atan)
atanh = over_values(ops.atanh)
ceil = over_values(ops.ceil)
check_numerics = over_values(ops.check_numerics)
conj = over_values(ops.conj)
cos = over_values(ops.cos)
cosh = over_values(ops.cosh)
digamma = over_values(ops.digamma)
elu = over_values(ops.elu)
erfc = over_values(ops.erfc)
exp = over_values(ops.exp)
expm1 = over_values(ops.expm1)
floor = over_values(ops.floor)
imag = over_values(ops.imag)
is_finite = over_values(ops.is_finite)
is_inf = over_values(ops.is_inf)
is_nan = over_values(ops.is_nan)
leaky_relu = over_values(ops.leaky_relu)
lgamma = over_values(ops.lgamma)
log = over_values(ops.log)
log1p = over_values(ops.log1p)
log_sigmoid = over_values(ops.log_sigmoid)
logical_not = over_values(ops.logical_not)
real = over_values(ops.real)
reciprocal = over_values(ops.reciprocal)
relu = over_values(ops.relu)
relu6 = over_values(ops.relu6)
rint = over_values(ops.rint)
round = over_values(ops.round)
rsqrt = over_values(ops.rsqrt)
saturate_cast = over_values(ops.saturate_cast)
selu = over_values(ops.selu)
sigmoid = over_values(ops.sigmoid)
sin = over_values(ops.sin)
sinh = over_values(ops.sinh)
softplus = over_values(smooth.softplus)
softsign = over_values(smooth.softsign)
stop_gradient = over_values(ops.stop_gradient)
tan = over_values(ops.tan)
invert = over_values(bits.invert)
reciprocal_no_nan = over_values(guarded.reciprocal_no_nan)

add = over_values(ops.add, 2)
atan2 = over_values(ops.atan2, 2)
complex = over_values(ops.complex, 2)
equal = over_values(ops.equal, 2)
floordiv = over_values(ops.floordiv, 2)
floormod = over_values(ops.floormod, 2)
greater = over_values(ops.greater, 2)
greater_equal = over_values(ops.greater_equal, 2)
less = over_values(ops.less, 2)
less_equal = over_values(ops.less_equal, 2)
logical_and = over_values(ops.logical_and, 2)
logical_or = over_values(ops.logical_or, 2)
logical_xor = over_values(ops.logical_xor, 2)
maximum = over_values(ops.maximum, 2)
minimum = over_values(ops.minimum, 2)
multiply = over_values(ops.multiply, 2)
not_equal = over_values(ops.not_equal, 2)
pow = over_values(ops.pow, 2)
realdiv = over_values(ops.realdiv, 2)
squared_difference = over_values(ops.squared_difference, 2)
subtract = over_values(ops.subtract, 2)
truediv = over_values(ops.truediv, 2)
truncatediv = over_values(ops.truncatediv, 2)
truncatemod = over_values(ops.truncatemod, 2)
multiply_no_nan = over_values(guarded.multiply_no_nan, 2)
xdivy = over_values(guarded.xdivy, 2)
xlog1py = over_values(guarded.xlog1py, 2)
xlogy = over_values(guarded.xlogy, 2)
bitwise_and = over_values(bits.bitwise_and, 2)
bitwise_or = over_values(bits.bitwise_or, 2)
bitwise_xor = over_values(bits.bitwise_xor, 2)
left_shift = over_values(bits.left_shift, 2)
right_shift = over_values(bits.right_shift, 2)
mod = floormod
