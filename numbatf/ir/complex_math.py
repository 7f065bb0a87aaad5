"""Primitives on complex numbers, as formulas over their real and imaginary parts."""

from collections.abc import Callable

from numbatf.ir.values import Operand, Value


def parts(z: Value) -> tuple[Value, Value]:
    return Value.apply("real", z), Value.apply("imag", z)


def join(real: Operand, imag: Operand) -> Value:
    return Value.apply("complex", real, imag)


def conjugate(z: Value) -> Value:
    if z.dtype.kind != "c":
        return z
    real, imag = parts(z)
    return join(real, -imag)


def _by_parts(name: str) -> Callable[..., Value]:
    return lambda *zs: join(*(Value.apply(name, *own) for own in zip(*map(parts, zs), strict=True)))


def _multiply(z: Value, w: Value) -> Value:
    (a, b), (c, d) = parts(z), parts(w)
    return join(a * c - b * d, a * d + b * c)


def _divide(z: Value, w: Value) -> Value:
    (a, b), (c, d) = parts(z), parts(w)
    # Scaled, so that squaring the divisor neither overflows nor vanishes.
    scale = Value.apply("maximum", abs(c), abs(d))
    c, d = c / scale, d / scale
    size = (c * c + d * d) * scale
    return join((a * c + b * d) / size, (b * c - a * d) / size)


def _equal(z: Value, w: Value) -> Value:
    (a, b), (c, d) = parts(z), parts(w)
    return a.eq(c) & b.eq(d)


_FORMULAS: dict[str, Callable[..., Value]] = {
    "add": _by_parts("add"),
    "subtract": _by_parts("subtract"),
    "negative": _by_parts("negative"),
    "multiply": _multiply,
    "divide": _divide,
    "equal": _equal,
    "not_equal": lambda z, w: ~_equal(z, w),
}


def formula(name: str) -> Callable[..., Value]:
    if name not in _FORMULAS:
        raise ValueError(f"{name} is not defined for complex numbers")
    return _FORMULAS[name]
