"""Observing a model whose weights are set by their names, so that each library has the same."""

import zlib

import numpy as np

from tests.oracle.harness import flatten, program


def drawn(name, *shape, low=-1.0, high=1.0):
    random = np.random.RandomState(zlib.crc32(name.encode()))
    return np.asarray(random.uniform(low, high, shape), "float32")


class Feeds(dict):
    """`feeds(array)` is a placeholder for it. The first `unknown` sizes are left open."""

    def __init__(self, tf):
        super().__init__()
        self.tf = tf

    def __call__(self, value, dtype=None, unknown=0):
        array = np.asarray(value, dtype)
        shape = [None] * unknown + list(array.shape[unknown:])
        tensor = self.tf.placeholder(self.tf.as_dtype(array.dtype), shape)
        self[tensor] = array
        return tensor

    def floats(self, *shape, unknown=0):
        return self(drawn(f"input {len(self)}", *shape), unknown=unknown)

    def ids(self, limit, *shape, unknown=0):
        return self(drawn(f"input {len(self)}", *shape, low=0, high=limit), "int32", unknown)


def set_weights(session, variables):
    """Returns each one's name and shape, and its first value if that was the same throughout."""
    session.run([v.initializer for v in variables])
    described = []
    for v, value in zip(variables, session.run(variables)):
        start = float(value.flat[0]) if np.ptp(value) == 0 else None
        described.append([v.name, list(value.shape), value.dtype.name, start])
    # A period or a share must be positive.
    lows = [0.3 if v.op.name.endswith(("period", "ratio_on")) else -0.8 for v in variables]
    values = [
        drawn(v.name, *v.shape.as_list(), low=low, high=0.8) for v, low in zip(variables, lows)
    ]
    feeds = {v.initializer.inputs[1]: value for v, value in zip(variables, values)}
    session.run([v.initializer for v in variables], feeds)
    return described


def _form(nest):
    if isinstance(nest, dict):
        return {key: _form(item) for key, item in nest.items()}
    if isinstance(nest, (list, tuple)):
        kind = "list" if isinstance(nest, list) else "tuple"
        return [list(getattr(nest, "_fields", [kind])), [_form(item) for item in nest]]
    return nest.dtype.name


def model(name, build, gradients=True, shapes=True, tolerance=5):
    """Registers `build(tf, feeds)`, which returns a nest of tensors.

    The nest's form, shapes and values are compared, with the variables and the gradients.
    """

    def observe(tf):
        feeds = Feeds(tf)
        nest, variables = build(tf, feeds), tf.global_variables()
        outputs = flatten(nest)
        seen = {"form": _form(nest), "trainable": [v.name for v in tf.trainable_variables()]}
        if shapes:
            seen["shapes"] = [y.shape.as_list() for y in outputs]
        found = []
        if gradients:
            loss = tf.add_n([tf.reduce_sum(y * (y + 1)) for y in outputs if y.dtype.is_floating])
            sources = [x for x in feeds if x.dtype.is_floating and x.shape.ndims]
            sources += tf.trainable_variables()
            found = [
                tf.zeros_like(x) if dx is None else tf.convert_to_tensor(dx)
                for x, dx in zip(sources, tf.gradients(loss, sources))
            ]
        with tf.Session() as session:
            seen["variables"] = set_weights(session, variables)
            seen["values"], seen["gradients"] = session.run([outputs, found], feeds)
        return seen

    observe.__name__ = name
    program(observe, tolerance=tolerance)


def training(tf, loss, batches, optimizer):
    """The variables, the loss at each step and the weights after, with clipped gradients."""
    variables = tf.trainable_variables()
    clipped, _ = tf.clip_by_global_norm(tf.gradients(loss, variables), 0.5)
    step = optimizer.apply_gradients(zip(clipped, variables))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        set_weights(session, variables)
        losses = [session.run([loss, step], feeds)[0] for feeds in batches]
        return [v.name for v in tf.global_variables()], losses, session.run(variables)
