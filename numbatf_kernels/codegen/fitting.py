"""The polynomials of the vector maths, worked out in 50 digits when code is first written.

Each interpolates its function at Chebyshev's nodes, which is within a hair of the best fit.
"""

import decimal
import functools
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

_PI = Decimal("3.14159265358979323846264338327950288419716939937510")
ERFC_PIVOT = 3


@functools.cache
def fit(function: Callable[[Decimal], Decimal], low: float, high: float, terms: int) -> list[float]:
    """The coefficients, lowest first, of a polynomial that follows `function` from low to high."""
    with decimal.localcontext(decimal.Context(prec=50)):
        angles = (math.pi * (at + 0.5) / terms for at in range(terms))
        nodes = [Decimal(low + (high - low) * (1 + math.cos(angle)) / 2) for angle in angles]
        # Newton's divided differences, which are then multiplied out.
        table = [function(node) for node in nodes]
        for order in range(1, terms):
            for at in reversed(range(order, terms)):
                table[at] = (table[at] - table[at - 1]) / (nodes[at] - nodes[at - order])
        total: list[Decimal] = []
        for node, difference in zip(reversed(nodes), reversed(table), strict=True):
            pairs = zip([difference, *total], [*total, Decimal(0)], strict=True)
            total = [lower - node * own for lower, own in pairs]
        return [float(coefficient) for coefficient in total]


@functools.cache
def bernoulli(n: int) -> Fraction:
    earlier = sum(math.comb(n + 1, k) * bernoulli(k) for k in range(n))
    return Fraction(-earlier, n + 1) if n else Fraction(1)


def _series(ratio: Callable[[int], Decimal]) -> Decimal:
    """1 + ratio(1) + ratio(1) * ratio(2) + ..."""
    total, term, k = Decimal(0), Decimal(1), 0
    while total + term != total:
        k += 1
        total, term = total + term, term * ratio(k)
    return total


def atan_tail(square: Decimal) -> Decimal:
    """(atan(x) - x) / x**3, from x**2."""
    euler = _series(lambda k: square / (1 + square) * 2 * k / (2 * k + 1))
    return (euler / (1 + square) - 1) / square


def asin_tail(square: Decimal) -> Decimal:
    """(asin(x) - x) / x**3, from x**2."""
    return (_series(lambda k: square * (2 * k - 1) ** 2 / (2 * k * (2 * k + 1))) - 1) / square


def erf_ratio(square: Decimal) -> Decimal:
    """erf(x) / x, from x**2."""
    return 2 / _PI.sqrt() * (-square).exp() * _series(lambda k: 2 * square / (2 * k + 1))


def erfc_scaled(t: Decimal) -> Decimal:
    """erfc(x) * exp(x**2) * (x + pivot), from t = (x - pivot) / (x + pivot)."""
    x = ERFC_PIVOT * (1 + t) / (1 - t)
    if x < 6:
        return (1 - x * erf_ratio(x * x)) * (x * x).exp() * (x + ERFC_PIVOT)
    fraction = x
    for k in range(60, 0, -1):
        fraction = x + k / (2 * fraction)
    return (x + ERFC_PIVOT) / fraction / _PI.sqrt()


def lgamma_ratio(z: Decimal) -> Decimal:
    """lgamma(2 + z) / z."""

    def but_for_a_constant(x: Decimal) -> Decimal:
        far = x + 40
        total = (far - Decimal("0.5")) * far.ln() - far
        for k in range(2, 22, 2):
            total += bernoulli(k).numerator / (
                bernoulli(k).denominator * k * (k - 1) * far ** (k - 1)
            )
        return total - math.prod((x + k for k in range(40)), start=Decimal(1)).ln()

    return (but_for_a_constant(2 + z) - but_for_a_constant(Decimal(2))) / z
