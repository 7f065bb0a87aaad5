"""What the cases of layers observe: names, collections, values, gradients and updates."""

import zlib

import numpy as np

from tests.oracle.harness import flatten, program

LINE, IMAGE, VOLUME = (2, 7, 3), (2, 5, 6, 3), (2, 3, 4, 3, 2)


def draw(name, *shape, low=-1.0, high=1.0):
    random = np.random.RandomState(zlib.crc32(name.encode()))
    return np.asarray(random.uniform(low, high, shape), np.float32)


def start(tf, session, scale=1.0):
    """Gives the models' float variables values that depend on their names alone."""
    session.run(tf.global_variables_initializer())
    chosen = tf.trainable_variables() + [
        v for v in tf.global_variables() if v.op.name.endswith(("moving_mean", "moving_variance"))
    ]
    assigned = []
    for v in chosen:
        positive = v.op.name.endswith(("variance", "gamma", "temperature", "reparam_beta"))
        value = draw(
            v.op.name,
            *v.shape.as_list(),
            low=0.5 if positive else -scale,
            high=1.5 if positive else scale,
        )
        assigned.append(v.assign(value.astype(v.dtype.base_dtype.as_numpy_dtype)))
    session.run(assigned)


def collections(tf):
    keys = "variables", "trainable_variables", "model_variables", "regularization_losses", "kept"
    seen = {key: [item.name for item in tf.get_collection(key)] for key in keys}
    seen["shapes"] = [v.shape.as_list() for v in tf.global_variables()]
    seen["updates"] = len(tf.get_collection("update_ops"))
    return seen


def watch(name, build, *shapes, names=True, gradients=True, tolerance=4):
    """Registers `build(tf, *inputs)`: its names and collections, values, gradients and updates."""

    def observe(tf):
        xs = [tf.placeholder(tf.float32, (None,) + shape[1:]) for shape in shapes]
        feeds = {x: draw(name + str(at), *shapes[at]) for at, x in enumerate(xs)}
        ys = flatten(build(tf, *xs))
        seen = collections(tf)
        seen["outputs"] = [
            [y.name if names else "", y.dtype.name, y.shape.as_list()[1:]] for y in ys
        ]
        penalties = tf.get_collection("regularization_losses")
        with tf.Session() as session:
            start(tf, session)
            seen["values"] = values = session.run(ys + penalties, feeds)
            if gradients:
                weights = [
                    tf.constant(draw("dy", *value.shape), y.dtype) for y, value in zip(ys, values)
                ]
                found = tf.gradients(ys, xs + tf.trainable_variables(), weights)
                seen["gradients"] = session.run([tf.convert_to_tensor(dx) for dx in found], feeds)
            session.run(tf.get_collection("update_ops"), feeds)
            seen["state"] = session.run([v for v in tf.global_variables() if not v.trainable])
        return seen

    observe.__name__ = name
    program(observe, tolerance=tolerance)


def flag(tf, value):
    return tf.placeholder_with_default(value, ())


def blank(tf, *shape):
    return tf.placeholder(tf.float32, shape or None)
