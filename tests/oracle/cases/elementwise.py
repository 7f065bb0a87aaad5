"""Arithmetic, exponentials, comparisons and casts."""

import operator

import numpy as np

from tests.oracle.harness import (
    INF,
    NAN,
    SPECIAL,
    bools,
    case,
    f32,
    fails,
    floats,
    i32,
    ints,
    strings,
)


def call(name):
    return lambda tf, *inputs: getattr(tf, name)(*inputs)


for name in ["exp", "expm1", "tanh", "sigmoid", "negative", "abs", "square", "sign", "floor"]:
    case(name, call(name), floats(5, 7), gradients=2)
    case(name + " float64", call(name), floats(19, dtype="float64"), gradients=1)
    case(name + " special", call(name), SPECIAL, oracle=2)
for name in ["log", "log1p", "sqrt", "rsqrt", "reciprocal"]:
    case(name, call(name), floats(5, 7, low=0.1, high=9), gradients=2)
    case(name + " special", call(name), SPECIAL, oracle=2)
case("exp of a scalar", call("exp"), floats(), gradients=1)
case("exp of nothing", call("exp"), floats(0, 3), gradients=1)
case("exp float16", call("exp"), floats(21, dtype="float16"), gradients=1)
case("exp of integers", call("exp"), ints(3))
for name in ["negative", "abs", "square", "sign"]:
    case(name + " int32", call(name), ints(11))
for name in ["is_nan", "is_inf", "is_finite"]:
    case(name, call(name), SPECIAL)

BINARY = ["add", "subtract", "multiply", "divide", "maximum", "minimum", "squared_difference"]
for name in BINARY:
    case(name, call(name), floats(3, 1, 5), floats(4, 1, low=0.5), gradients=2)
    case(name + " of a scalar", call(name), floats(), floats(2, 9, low=0.5), gradients=1)
    case(name + " int32", call(name), ints(3, 5), ints(5, low=1))
    case(name + " special", call(name), SPECIAL[:, None], SPECIAL, oracle=2)
case("add does not broadcast", call("add"), floats(2, 3), floats(2))
case("add of two dtypes", call("add"), floats(2), ints(2))
case("add strings", lambda tf, x, y: x + y, strings([b"a", b"\xff\x00"]), strings([[b"b"], [b""]]))
case("add wraps", call("add"), i32([2**31 - 1]), i32([1]))
case("add_n", lambda tf, x, y: tf.add_n([x, y, x]), floats(3, 2), floats(3, 2), gradients=1)
case("add_n of two shapes", lambda tf, x, y: tf.add_n([x, y]), floats(3, 2), floats(2))
case("maximum ties", call("maximum"), f32([1, 2]), f32([1, 2]), gradients=1)
case("clip", lambda tf, x: tf.clip_by_value(x, -1, 0.5), floats(4, 5), gradients=1)

for name in ["div", "floordiv", "floormod", "truediv"]:
    for dtype in ["int32", "int64"]:
        divisors = np.array([[-7], [-2], [-1], [1], [3]], dtype)
        case(name + " " + dtype, call(name), ints(12, dtype=dtype), divisors)
    case(name + " float32", call(name), floats(12, low=-9, high=9), f32([[-2.5], [3]]), gradients=1)
    case(name + " by zero", call(name), i32([1, 2]), i32([1, 0]))
case("pow", call("pow"), floats(3, 4, low=0.2), floats(4), gradients=2)
case("pow of negatives", lambda tf, x: [x**2, x**3.0, x**0, x**-1, x**0.5], floats(9), gradients=1)
case("pow of integers", call("pow"), ints(9), ints(9, low=0, high=8))
case("pow of integers, negative", call("pow"), i32([2]), i32([-1]))

for name in ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]:
    case(name, call(name), ints(4, 9, low=0, high=3), ints(9, low=0, high=3))
    case(name + " special", call(name), SPECIAL[:, None], SPECIAL)
case("equal strings", call("equal"), strings([b"a", b"b"]), strings(b"a"))
for name in ["logical_and", "logical_or", "logical_xor"]:
    case(name, call(name), bools(3, 37), bools(37))
case("logical_not", call("logical_not"), bools(70))
case("where", call("where"), bools(3, 4), floats(3, 4), floats(3, 4), gradients=1)
case("where by rows", call("where"), bools(3), floats(3, 4), floats(3, 4), gradients=1)
case("where by a scalar", call("where"), bools(), ints(3, 4), ints(3, 4))
case("where does not broadcast", call("where"), bools(3, 4), floats(3, 4), floats(4))

for name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "le", "gt", "ge"]:
    function = getattr(operator, name)
    case("x " + name + " 2", lambda tf, x, f=function: f(x, 2), floats(3, low=0.5))
    case("2 " + name + " x", lambda tf, x, f=function: f(2, x), floats(3, low=0.5))
case("array + x", lambda tf, x: np.ones(3) + x, floats(3))
case("boolean operators", lambda tf, x, y: [x & y, x | y, x ^ y, ~x, True & x], bools(5), bools(5))
case("unary operators", lambda tf, x: [-x, abs(x)], floats(3))
case("integers times a float", lambda tf, x: x * 0.5, ints(3))
case("two dtypes by operator", lambda tf, x, y: x * y, floats(3), floats(3, dtype="float64"))
fails("a tensor as a bool", lambda tf: bool(tf.constant(1) > 0))

DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
for source in DTYPES:
    case(
        "cast from " + source,
        lambda tf, x: [tf.cast(x, dtype) for dtype in DTYPES],
        np.array([0, 1, 2.7, 100.5, 77, 3, 0.2, 127, 9, 64.9]).astype(source),
    )
case(
    "cast negatives",
    lambda tf, x: [tf.to_int32(x), tf.to_int64(x)],
    f32([-2.7, -0.5, NAN, INF, 3e9]),
)
case(
    "cast rounds to half",
    lambda tf, x: tf.cast(x, "float16"),
    f32([1 + 2**-11, 1 + 3 * 2**-11, 65519, 65520, 6e-8, 2e-8, NAN, -INF]),
    tolerance=0,
)
case(
    "cast gradient",
    lambda tf, x: [tf.to_double(x), tf.to_float(tf.to_int32(x))],
    floats(4),
    gradients=1,
)
