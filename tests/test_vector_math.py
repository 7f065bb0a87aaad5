"""The error of each vector function in ulp, over the whole range and at its special values.

The references are the C library's, in the next wider float where the machine has one.
"""

import math

import numpy as np
import pytest
import scipy.special

import numbatf as tf
from numbatf.graph.dtypes import FLOATS
from numbatf.ops.common import binary, primitive, unary
from numbatf_kernels.codegen.scalars import PRIMITIVES

WIDER = {"float32": np.float64, "float64": np.longdouble}
HAS_WIDER_DOUBLE = np.finfo(np.longdouble).nmant > 52


def in_double(function):
    return lambda x: function(x.astype(np.float64))


# name: (reference, the most ulp allowed)
UNARY = {
    "exp": (np.exp, 2),
    "expm1": (np.expm1, 3),
    "log": (np.log, 2),
    "log1p": (np.log1p, 2),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 3),
    "sin": (np.sin, 3),
    "cos": (np.cos, 3),
    "tan": (np.tan, 5),
    "asin": (np.arcsin, 3),
    "acos": (np.arccos, 2),
    "atan": (np.arctan, 3),
    "sinh": (np.sinh, 3),
    "cosh": (np.cosh, 2),
    "tanh": (np.tanh, 3),
    "asinh": (np.arcsinh, 3),
    "acosh": (np.arccosh, 3),
    "atanh": (np.arctanh, 3),
    "erf": (in_double(np.vectorize(math.erf)), 3),
    "erfc": (in_double(np.vectorize(math.erfc)), 7),
}
BINARY = {
    "power": (np.power, 3),
    "remainder": (np.fmod, 0),
    "atan2": (np.arctan2, 3),
    "hypot": (np.hypot, 2),
}
OPS = {
    name: (binary if name in BINARY else unary)(f"Test_{name}", FLOATS, primitive(name))
    for name in [*UNARY, *BINARY, "lgamma", "digamma"]
}

each_dtype = pytest.mark.parametrize("dtype", WIDER)


def compute(name, *arrays):
    assert name in PRIMITIVES
    with tf.Graph().as_default(), tf.Session() as session:
        inputs = [tf.placeholder(array.dtype, array.shape) for array in arrays]
        return session.run(OPS[name](*inputs), dict(zip(inputs, arrays, strict=True)))


def special_values(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1 - info.epsneg, 1, 1 + info.eps, 2, 3]
    sizes += [math.pi / 2, np.log(info.max), 2.0**info.nmant + 1, info.max, np.inf, np.nan]
    return np.array([*sizes, *(-size for size in sizes)], dtype)


def samples(dtype, seed=0, count=8000):
    """Every exponent alike, and then closer looks at where the functions bend and overflow."""
    random = np.random.default_rng(seed)
    anywhere = np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype)
    reach = np.log(np.finfo(dtype).max) * 1.2
    near = [random.uniform(-limit, limit, count) for limit in (1.1, 4, 30, reach, 2e6)]
    return np.concatenate([anywhere[~np.isnan(anywhere)], *near], dtype=dtype)[-6 * count + 99 :]


def assert_within(ulps, actual, expected, inputs, floor=0):
    """`floor` is the least size at which an ulp is measured."""
    rounded = expected.astype(actual.dtype)
    size = np.clip(np.maximum(abs(rounded), floor), 0, np.finfo(actual.dtype).max / 2)
    error = abs(actual - expected) / np.spacing(size.astype(actual.dtype))
    error[(actual == rounded) | (np.isnan(actual) & np.isnan(rounded))] = 0
    error[(expected == 0) & (actual == 0) & (np.signbit(actual) != np.signbit(expected))] = np.inf
    worst = np.argmax(np.nan_to_num(error, nan=np.inf))
    slack = ulps > 0 and actual.dtype == np.float64 and not HAS_WIDER_DOUBLE
    assert error[worst] <= ulps + slack, (
        [x[worst] for x in inputs],
        actual[worst],
        expected[worst],
    )


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


@each_dtype
@pytest.mark.parametrize("name", UNARY)
def test_functions_of_one_number(name, dtype):
    reference, ulps = UNARY[name]
    x = np.concatenate([special_values(dtype), samples(dtype)])
    assert_within(ulps, compute(name, x), reference(x.astype(WIDER[dtype])), [x])


@each_dtype
@pytest.mark.parametrize("name", BINARY)
def test_functions_of_two_numbers(name, dtype):
    reference, ulps = BINARY[name]
    x, y = samples(dtype), samples(dtype, 1)
    pairs = [
        np.meshgrid(special_values(dtype), special_values(dtype)),
        (x, y),
        (x, np.random.default_rng(2).permutation(y)),
        (x, np.rint(y)),
        (y * np.rint(x), y),  # nearly whole quotients
        (abs(x), np.log(np.finfo(dtype).max) * np.sin(y) / np.log(abs(x))),  # far powers
    ]
    x, y = (np.concatenate(side, None) for side in zip(*pairs, strict=True))
    expected = reference(x.astype(WIDER[dtype]), y.astype(WIDER[dtype]))
    assert_within(ulps, compute(name, x, y), expected, [x, y])


@each_dtype
def test_lgamma(dtype):
    x = np.concatenate([special_values(dtype), samples(dtype)])
    # SciPy divides by a subnormal, and keeps the sign of an infinity.
    expected = np.where(abs(x) < 1e-300, -np.log(abs(x)), scipy.special.gammaln(x.astype(float)))
    expected[np.isinf(x)] = np.inf
    floor = np.where(x < 0, 4, 0.5 if dtype == "float64" else 0)  # SciPy is loose near the roots
    assert_within(8, compute("lgamma", x), expected, [x], floor)


@each_dtype
def test_digamma(dtype):
    x = np.concatenate([special_values(dtype), samples(dtype)])
    wide = x.astype(float)
    # SciPy loses digits beside the negative poles.
    turn = np.where(wide == np.rint(wide), np.nan, wide - np.rint(wide))
    reflected = scipy.special.psi(1 - wide) - np.pi / np.tan(np.pi * turn)
    expected = np.select([x == 0, x < 0], [-np.inf, reflected], scipy.special.psi(wide))
    floor = np.where(x < 0, np.log(8 - x), 2)
    assert_within(8, compute("digamma", x), expected, [x], floor)
