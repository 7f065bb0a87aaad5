"""Vector inverse trigonometric, error and gamma functions, for float32 and float64."""

import math
from collections.abc import Callable
from decimal import Decimal

from numbatf_kernels.codegen import fitting, vmath
from numbatf_kernels.codegen.simd import FLOAT32, INT32, INT64, Vec
from numbatf_kernels.codegen.vmath import polynomial, rarely

_STIRLING_FROM = 8


def _fitted(
    x: Vec, function: Callable[[Decimal], Decimal], low: float, high: float, terms: tuple[int, int]
) -> Vec:
    """`terms` has a count for float32 and one for float64."""
    return polynomial(x, fitting.fit(function, low, high, terms[x.dtype != FLOAT32]))


def _first_quadrant(rise: Vec, run: Vec) -> Vec:
    steep = rise > run
    t = steep.select(run, rise) / steep.select(rise, run)
    angle = (t * t * t).fma(_fitted(t * t, fitting.atan_tail, 0, 1, (9, 21)), t)
    return steep.select(math.pi / 2 - angle, angle)


def atan(x: Vec) -> Vec:
    return _first_quadrant(abs(x), x.like(1)).call("copysign", x)


def atan2(y: Vec, x: Vec) -> Vec:
    # Two zeros or two infinities have no quotient.
    diagonal = y.eq(0).select(0, y.like(math.pi / 4))
    angle = abs(y).eq(abs(x)).select(diagonal, _first_quadrant(abs(y), abs(x)))
    leftwards = x.view(INT32 if x.dtype == FLOAT32 else INT64) < 0
    return leftwards.select(math.pi - angle, angle).call("copysign", y)


def _arc(x: Vec) -> tuple[Vec, Vec]:
    """Whether |x| is over a half; and acos(|x|) / 2 if it is, or else asin(|x|)."""
    far = abs(x) > 0.5
    square = far.select(abs(x).fma(-0.5, 0.5), x * x)
    t = far.select(square.call("sqrt"), abs(x))
    return far, (t * square).fma(_fitted(square, fitting.asin_tail, 0, 0.25, (6, 13)), t)


def asin(x: Vec) -> Vec:
    far, arc = _arc(x)
    return far.select(arc.fma(-2, math.pi / 2), arc).call("copysign", x)


def acos(x: Vec) -> Vec:
    far, arc = _arc(x)
    outer = (x < 0).select(arc.fma(-2, math.pi), arc * 2)
    return far.select(outer, math.pi / 2 - arc.call("copysign", x))


def _erf_near_zero(x: Vec) -> Vec:
    return x * _fitted(x * x, fitting.erf_ratio, 0, 1, (7, 13))


def _erfc_between(x: Vec, low: float, high: float, terms: tuple[int, int]) -> Vec:
    """erfc(x) for x from `low` on. Beyond `high` it stays as it is there."""
    x, pivot = x.min(high), fitting.ERFC_PIVOT
    inverse, square = 1 / (x + pivot), x * x
    start, stop = ((end - pivot) / (end + pivot) for end in (low, high))
    scaled = _fitted((x - pivot) * inverse, fitting.erfc_scaled, start, stop, terms) * inverse
    return vmath.exp(-square, x.call("fma", -x, square)) * scaled


def erf(x: Vec) -> Vec:
    tail = _erfc_between(abs(x), 1, 4 if x.dtype == FLOAT32 else 6, (6, 15))
    return (abs(x) < 1).select(_erf_near_zero(x), (1 - tail).call("copysign", x))


def erfc(x: Vec) -> Vec:
    tail = _erfc_between(abs(x), 0, 10.5 if x.dtype == FLOAT32 else 27.5, (11, 25))
    return (x < 0).select(2 - tail, tail)


def _bernoulli_series(x: Vec, divisor: Callable[[int], int]) -> Vec:
    """The sum of B(k) / divisor(k) / x**(k - 2) over even k from 2, for a large x."""
    orders = range(2, 8 if x.dtype == FLOAT32 else 20, 2)
    return polynomial(x * x, [float(fitting.bernoulli(k) / divisor(k)) for k in orders])


def _lgamma_of_positive(x: Vec) -> Vec:
    # gamma(x + 1) = x * gamma(x) leads from a small x to 2 + z, with z within a half.
    whole, large = x.call("rint"), x >= _STIRLING_FROM
    z = x - whole
    product = whole.eq(0).select(x.fma(x, x), whole.eq(1).select(x, 1))
    for k in range(2, _STIRLING_FROM):
        product = (whole > k).select(product * (z + k), product)
    logarithm = vmath.log(large.select(x, product))
    near_two = _fitted(z, fitting.lgamma_ratio, -0.5, 0.5, (10, 20))
    small = z.fma(near_two, (whole < 2).select(-logarithm, logarithm))
    inverse = 1 / x
    series = _bernoulli_series(inverse, lambda k: k * (k - 1))
    stirling = (x - 0.5).fma(logarithm - 1, inverse.fma(series, (math.log(math.tau) - 1) / 2))
    return large.select(stirling, small)


def lgamma(x: Vec) -> Vec:
    """Below -0.5, where it has many roots, the error is in ulp of the terms and not of the sum."""
    direct = _lgamma_of_positive(abs(x))

    def reflected() -> Vec:
        sine = vmath.sin(abs(x - x.call("rint")) * math.pi)
        result = -vmath.log(sine * (-x / math.pi)) - direct
        return x.eq(x.call("rint")).select(math.inf, (x > -1e-18).select(direct, result))

    return rarely(x < 0, reflected, direct)


def digamma(x: Vec) -> Vec:
    """NaN at the negative poles. Near a root the error is in ulp of the terms, not of the sum."""
    y = (x < 0).select(1 - x, x)
    # digamma(y) = digamma(y + n) - 1 / y - 1 / (y + 1) - ..., summed as one fraction.
    above, below, large = y.like(1), y, y >= _STIRLING_FROM
    for k in range(1, _STIRLING_FROM):
        above, below = above.fma(y + k, below), below * (y + k)
    far = large.select(y, y + _STIRLING_FROM)
    inverse = 1 / far
    series = inverse.fma(_bernoulli_series(inverse, lambda k: k), 0.5)
    direct = inverse.fma(-series, vmath.log(far)) - large.select(0, above / below)

    def reflected() -> Vec:
        turn = x - x.call("rint")
        pole = x.eq(0).select(-math.inf, x.like(math.nan))
        return turn.eq(0).select(pole, direct - math.pi / vmath.tan(turn * math.pi))

    return rarely(x <= 0, reflected, direct)
