"""Fused loops: maps, reductions, views, and reads and writes at positions."""

import numpy as np

import numbatf as tf
from tests.generated.cases import family, within

NUMBERS = "float32", "float32", "float32", "float64", "int32", "int64"
ELEMENTS = (*NUMBERS, "uint8", "int16", "float16", "complex64", "complex128", "bool")
EXACT = [
    (lambda x, y: x + y, np.add),
    (lambda x, y: x - y, np.subtract),
    (lambda x, y: x * y, np.multiply),
    (tf.maximum, np.maximum),
    (lambda x, y: tf.where_v2(x < y, x, -y), lambda x, y: np.where(x < y, x, -y)),
]
SMOOTH = [
    (tf.tanh, np.tanh),
    (tf.exp, np.exp),
    (tf.sin, np.sin),
    (tf.sigmoid, lambda x: 1 / (1 + np.exp(-x))),
    (lambda x: tf.log(x * x + 1), lambda x: np.log(x * x + 1)),
    (tf.floor, np.floor),
]
UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


def operand(p, shape, dtype):
    """Something that broadcasts to `shape`."""
    return p.array([p.pick(n, n, n, 1) for n in shape][p.pick(0, 0, 0, 1, 2) :], dtype)


@family
def maps(p):
    shape, dtype = p.shape(p.number(0, 4)), p.variant(*NUMBERS)
    steps = [p.pick(*EXACT) for _ in range(p.pick(1, 1, 2))]
    last = p.pick(*SMOOTH) if "float" in dtype and p.flag() else (tf.identity, np.asarray)
    result = p.pick(dtype, dtype, "float32", "float16")

    def compute(way, x, *rest):
        for step, other in zip(steps, rest, strict=True):
            x = step[way](x, other)
        return last[way](x)

    inputs = [p.array(shape, dtype), *(operand(p, shape, dtype) for _ in steps)]
    return tf.cast(compute(0, *inputs), result), lambda *given: compute(1, *given).astype(result)


@family
def reductions(p):
    name = p.pick("sum", "sum", "max", "min", "mean")
    shape = p.shape(p.number(1, 4), 2000, name == "sum")
    dtype = p.variant(*NUMBERS[:4] if name == "mean" else NUMBERS)
    axes, keeps = tuple(axis for axis in range(len(shape)) if p.flag()) or (0,), p.flag()
    x = p.array(shape, dtype) * (operand(p, shape, dtype) if p.flag() else 1)

    def reference(x, y=1):
        return getattr(np, name)(x * y, axes, keepdims=keeps)

    return getattr(tf, f"reduce_{name}")(x, axes, keeps), reference


@family
def along_rows(p):
    shape = p.shape(p.number(1, 3), 1000, False)
    axis, x = p.number(0, len(shape) - 1), p.array(shape, p.variant("float32", "float64"))
    return p.pick(
        (tf.argmax(x, axis), lambda x: x.argmax(axis)),
        (tf.nn.softmax(x, axis), lambda x: np.exp(x) / np.exp(x).sum(axis, keepdims=True)),
        (tf.reduce_any(x > 0.9, axis), lambda x: (x > 0.9).any(axis)),
    )


@family
def moves(p):
    shape, dtype = p.shape(p.number(1, 4), 300), p.variant(*ELEMENTS)
    x, axis = p.array(shape, dtype), p.number(0, len(shape) - 1)
    order, pads = p.random.permutation(len(shape)), p.random.integers(0, 3, (len(shape), 2))
    mirrored, shift = np.minimum(pads, np.array(shape)[:, None]), p.number(-9, 9)
    build, reference = p.pick(
        (lambda: tf.transpose(x, order), lambda x: x.transpose(order)),
        (lambda: tf.pad(x, pads), lambda x: np.pad(x, pads)),
        (lambda: tf.pad(x, mirrored, "SYMMETRIC"), lambda x: np.pad(x, mirrored, "symmetric")),
        (lambda: tf.tile(x, pads[:, 0] + 1), lambda x: np.tile(x, pads[:, 0] + 1)),
        (lambda: tf.concat([x, x[::-1]], axis), lambda x: np.concatenate([x, x[::-1]], axis)),
        (lambda: tf.stack([x, x], axis + 1), lambda x: np.stack([x, x], axis + 1)),
        (lambda: tf.roll(x, shift, axis), lambda x: np.roll(x, shift, axis)),
    )
    return build(), reference


@family
def gathers(p):
    shape = p.shape(p.number(1, 3), 300, False)
    x, axis = p.array(shape, p.variant(*ELEMENTS)), p.number(0, len(shape) - 1)
    if p.flag():
        places = p.indices(p.shape(p.number(0, 2), 40), shape[axis])
        return tf.gather(x, places, axis=axis), lambda x, at: x.take(within(at, shape[axis]), axis)
    lead = shape[: axis + 1]
    places = p.indices((*p.shape(1, 40), len(lead)), lead)
    return tf.gather_nd(x, places), lambda x, at: x[tuple(within(at, lead).T)]


@family
def scatters(p):
    shape, dtype = p.shape(p.number(1, 3), 300, False), p.variant(*NUMBERS)
    name, ufunc = p.pick(("add", np.add), ("sub", np.subtract), ("max", np.maximum))
    variable, lead = p.variable(shape, dtype), p.shape(p.number(0, 2), 20)
    places, updates = p.indices(lead, shape[0]), p.array((*lead, *shape[1:]), dtype)

    def reference(x, at, updates):
        ufunc.at(x, within(at, shape[0]), updates)
        return x

    return getattr(tf, f"scatter_{name}")(variable, places, updates), reference


@family
def scans(p):
    shape = p.shape(p.number(1, 3))
    x, axis = p.array(shape, p.variant(*NUMBERS)), p.number(0, len(shape) - 1)
    exclusive, back = p.flag(), p.flag()

    def reference(x):
        totals = np.flip(np.flip(x, axis).cumsum(axis), axis) if back else x.cumsum(axis)
        return totals - x * exclusive

    return tf.cumsum(x, axis, exclusive, back), reference


@family
def loops_over_arrays(p):
    rows, *shape = p.shape(p.number(2, 3), 200, False)
    x, start = p.array((rows, *shape), "float32"), p.array(shape, "float32")
    return tf.scan(lambda total, row: total + row, x, start), lambda x, start: x.cumsum(0) + start
