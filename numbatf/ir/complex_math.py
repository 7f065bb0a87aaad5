"""Primitives on complex numbers, as formulas over their real and imaginary parts."""

from collections.abc import Callable

from numbatf.ir.values import Operand, Value


def _apply(name: str, *operands: Operand) -> Value:
    return Value.apply(name, *operands)


def parts(z: Value) -> tuple[Value, Value]:
    return _apply("real", z), _apply("imag", z)


def join(real: Operand, imag: Operand) -> Value:
    return _apply("complex", real, imag)


def conjugate(z: Value) -> Value:
    if z.dtype.kind != "c":
        return z
    real, imag = parts(z)
    return join(real, -imag)


def _by_parts(name: str) -> Callable[..., Value]:
    return lambda *zs: join(*(_apply(name, *own) for own in zip(*map(parts, zs), strict=True)))


def _multiply(z: Value, w: Value) -> Value:
    (a, b), (c, d) = parts(z), parts(w)
    return join(a * c - b * d, a * d + b * c)


def _divide(z: Value, w: Value) -> Value:
    (a, b), (c, d) = parts(z), parts(w)
    # Scaled, so that squaring the divisor neither overflows nor vanishes.
    scale = _apply("maximum", abs(c), abs(d))
    c, d = c / scale, d / scale
    size = (c * c + d * d) * scale
    return join((a * c + b * d) / size, (b * c - a * d) / size)


def _equal(z: Value, w: Value) -> Value:
    (a, b), (c, d) = parts(z), parts(w)
    return a.eq(c) & b.eq(d)


def magnitude(z: Value) -> Value:
    return _apply("hypot", *parts(z))


def angle(z: Value) -> Value:
    real, imag = parts(z)
    return _apply("atan2", imag, real)


def _times(factor: Value, size: Value) -> Value:
    """A product in which a zero factor stays zero, though the size has overflowed."""
    return _apply("select", factor.eq(0), factor, factor * size)


def _exp(z: Value) -> Value:
    a, b = parts(z)
    size = _apply("exp", a)
    return join(size * _apply("cos", b), _times(_apply("sin", b), size))


def _expm1(z: Value) -> Value:
    a, b = parts(z)
    half = _apply("sin", b * 0.5)
    return join(_apply("expm1", a) * _apply("cos", b) - 2 * half * half, parts(_exp(z))[1])


def _log(z: Value) -> Value:
    return join(_apply("log", magnitude(z)), angle(z))


def _log1p(z: Value) -> Value:
    (a, b), (far, turn) = parts(z), parts(_log(z + 1))
    near = 0.5 * _apply("log1p", a * (a + 2) + b * b)
    return join(_apply("select", abs(a) + abs(b) < 0.5, near, far), turn)


def _sqrt(z: Value) -> Value:
    a, b = parts(z)
    larger = _apply("sqrt", 0.5 * abs(a) + 0.5 * magnitude(z))
    smaller = _apply("select", larger.eq(0), 0, abs(b) / (2 * larger))
    real, imag = _apply("select", a < 0, smaller, larger), _apply("select", a < 0, larger, smaller)
    return join(real, _apply("copysign", imag, b))


def _power(z: Value, w: Value) -> Value:
    vanishes = z.eq(0) & (parts(w)[0] > 0)
    return _apply("select", w.eq(0), 1, _apply("select", vanishes, 0, _exp(w * _log(z))))


def _hyperbolic(first: str, second: str) -> Callable[[Value], Value]:
    def formula(z: Value) -> Value:
        a, b = parts(z)
        return join(
            _apply(first, a) * _apply("cos", b), _times(_apply("sin", b), _apply(second, a))
        )

    return formula


def _tanh(z: Value) -> Value:
    a, b = parts(z)
    # Past this the real part has rounded to one, and the squares would overflow.
    a = _apply("maximum", _apply("minimum", a, 40), -40)
    sinh, cos = _apply("sinh", a), _apply("cos", b)
    size = sinh * sinh + cos * cos
    return join(sinh * _apply("cosh", a) / size, _apply("sin", b) * cos / size)


def _turned(z: Value, sign: int = 1) -> Value:
    """z times i, or times -i."""
    a, b = parts(z)
    return join(-b, a) if sign > 0 else join(b, -a)


def _circular(name: str) -> Callable[[Value], Value]:
    """sin(z) = -i * sinh(i * z), and likewise for tan and the inverses."""
    return lambda z: _turned(_apply(name, _turned(z)), -1)


# The inverse functions take Kahan's forms (1987), which are right on each side of a branch cut.


def _roots_about_one(z: Value) -> tuple[Value, ...]:
    a, b = parts(z)
    return *parts(_sqrt(join(1 - a, -b))), *parts(_sqrt(join(1 + a, b)))


def _asin(z: Value) -> Value:
    p, q, r, s = _roots_about_one(z)
    return join(_apply("atan2", parts(z)[0], p * r - q * s), _apply("asinh", p * s - q * r))


def _acos(z: Value) -> Value:
    p, q, r, s = _roots_about_one(z)
    return join(2 * _apply("atan2", p, r), _apply("asinh", r * q - s * p))


def _acosh(z: Value) -> Value:
    real, imag = parts(_acos(z))
    return join(abs(imag), _apply("copysign", real, parts(z)[1]))


def _atanh(z: Value) -> Value:
    a, b = parts(z)
    gap = 1 - abs(a)
    size = 0.25 * _apply("log1p", 4 * abs(a) / (gap * gap + b * b))
    turn = 0.5 * _apply("atan2", 2 * b, (1 - a) * (1 + a) - b * b)
    return join(_apply("copysign", size, a), turn)


_FORMULAS: dict[str, Callable[..., Value]] = {
    "add": _by_parts("add"),
    "subtract": _by_parts("subtract"),
    "negative": _by_parts("negative"),
    "multiply": _multiply,
    "divide": _divide,
    "equal": _equal,
    "not_equal": lambda z, w: ~_equal(z, w),
    "exp": _exp,
    "expm1": _expm1,
    "log": _log,
    "log1p": _log1p,
    "sqrt": _sqrt,
    "power": _power,
    "sigmoid": lambda z: 0.5 * _tanh(0.5 * z) + 0.5,
    "sinh": _hyperbolic("sinh", "cosh"),
    "cosh": _hyperbolic("cosh", "sinh"),
    "tanh": _tanh,
    "sin": _circular("sinh"),
    "cos": lambda z: _apply("cosh", _turned(z)),
    "tan": _circular("tanh"),
    "asin": _asin,
    "acos": _acos,
    "atan": _circular("atanh"),
    "asinh": _circular("asin"),
    "acosh": _acosh,
    "atanh": _atanh,
}


def formula(name: str) -> Callable[..., Value]:
    if name not in _FORMULAS:
        raise ValueError(f"{name} is not defined for complex numbers")
    return _FORMULAS[name]
