"""What is observed of a Keras layer. It runs eagerly, and on placeholders to the same effect."""

import json
import zlib

import numpy as np

from tests.oracle.harness import Draw, flatten

# Keys that one side writes and the other has no use for.
_IDLE = ("rng_type", "softmax_robust_masking", "module", "registered_name", "build_config")


class Masked:
    """An input that carries a mask."""

    def __init__(self, values, mask):
        self.values, self.mask = values, np.array(mask, bool)


def plain(config):
    """A config as JSON would give it back, with floats to six digits."""
    if isinstance(config, dict):
        if config.get("class_name") == "__tuple__":
            return plain(config["config"])
        unused = ("kernel_initializer", "kernel_regularizer", "kernel_constraint")
        idle = _IDLE + unused * ("pointwise_initializer" in config)
        config = dict(config)
        if config.get("dtype", "") is None:  # in graph mode, the first input settles it
            config["dtype"] = "float32"
        for key in set(config) & {"query_shape", "key_shape", "value_shape"}:
            config[key] = plain(config[key])[1:]
        return {key: plain(item) for key, item in config.items() if key not in idle}
    if isinstance(config, (list, tuple)):
        return [plain(item) for item in config]
    if hasattr(config, "as_list"):
        return config.as_list()
    config = config.tolist() if hasattr(config, "tolist") else config
    return round(config, 6) if isinstance(config, float) else config


def _shapes(nest):
    if isinstance(nest, (list, tuple)) and not all(isinstance(x, (int, type(None))) for x in nest):
        return [_shapes(item) for item in nest]
    return nest.as_list() if hasattr(nest, "as_list") else list(nest)


def _map(function, nest):
    return [_map(function, item) for item in nest] if isinstance(nest, list) else function(nest)


def observe(tf, name, make, inputs, options, described=True):
    """The outputs, masks, gradients, weights and config of `make(tf.keras.layers)`."""
    keras, random = tf.keras, np.random.RandomState(zlib.crc32(name.encode()))
    keras.backend.reset_uids()
    is_eager, feeds, sources = tf.executing_eagerly(), {}, []

    def tensor(item):
        if isinstance(item, Masked):
            x = tensor(item.values)
            x._keras_mask = tf.constant(item.mask)
            return x
        if not isinstance(item, (Draw, np.ndarray)):
            return item
        array = item.make(random) if isinstance(item, Draw) else item
        if is_eager:
            x = tf.constant(array)
        else:
            x = tf.placeholder(array.dtype, (None,) + array.shape[1:])
            feeds[x] = array
        sources.extend([x] * x.dtype.is_floating)
        return x

    inputs = _map(tensor, list(inputs))
    options = {key: _map(tensor, options[key]) for key in sorted(options)}
    layer = make(keras.layers)
    layer(*inputs, **options)
    own = [w for w in layer.weights if not hasattr(layer, "adapt")]
    values = [random.uniform(-0.8, 0.8, w.shape.as_list()) for w in own]
    values = [abs(x) + 0.5 if "variance" in w.name else x for w, x in zip(own, values)]
    keras.backend.batch_set_value(list(zip(own, values)))
    sources += layer.trainable_weights

    def compute():
        outputs = flatten(layer(*inputs, **options))
        weighted = [
            tf.reduce_sum(
                y * tf.reshape(tf.cos(tf.cast(tf.range(tf.size(y)), y.dtype)), tf.shape(y))
            )
            for y in outputs
            if y.dtype.is_floating
        ]
        return outputs, sum(weighted) if weighted else None

    if is_eager:
        with tf.GradientTape() as tape:
            tape.watch(sources)
            outputs, total = compute()
        found = [] if total is None else tape.gradient(total, sources)
    else:
        known = len(layer.updates)
        outputs, total = compute()
        found = [] if total is None else tf.gradients(total, sources)
    tensors = {
        "outputs": outputs,
        "masks": [y._keras_mask for y in outputs if getattr(y, "_keras_mask", None) is not None],
        "gradients": [tf.convert_to_tensor(dx) for dx in found if dx is not None],
    }
    if not is_eager:
        session = keras.backend.get_session()
        session.run(tf.tables_initializer())
        tensors = session.run([tensors, layer.updates[known:]], feeds)[0]
    seen = dict(tensors, names=[w.name for w in own])
    # As one vector, since some are zero but for rounding.
    seen["gradients"] = np.concatenate([np.ravel(dx) for dx in [0.0] + seen["gradients"]])
    seen["gradients"] = seen["gradients"].astype("float32")
    seen["statistics"] = keras.backend.batch_get_value([w for w in own if not w.trainable])
    if described:
        config = plain(layer.get_config())
        seen["config"] = json.dumps(config, sort_keys=True)
        again = keras.layers.deserialize(keras.layers.serialize(layer))
        seen["round trip"] = plain(again.get_config()) == config
    if len(inputs) == 1 and "return_attention_scores" not in options:
        shapes = _map(lambda x: x.shape if is_eager else tf.TensorShape(feeds[x].shape), inputs[0])
        seen["shape"] = _shapes(layer.compute_output_shape(shapes))
    return seen
