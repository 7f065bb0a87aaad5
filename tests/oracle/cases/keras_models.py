"""Keras's layers, put together: weights, names, masks, configs and summaries."""

import copy
import json

import numpy as np

from tests.oracle.harness import eager, raised


def start(tf):
    tf.keras.backend.clear_session()
    return tf.keras, tf.keras.layers


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype("float32")


def settled(model):
    """Gives the model weights that depend on no framework's generator."""
    values = [data(*w.shape, seed=at) * 0.5 for at, w in enumerate(model.weights)]
    pairs = zip(model.weights, values)
    model.set_weights([abs(x) + 0.5 if "variance" in w.name else x for w, x in pairs])
    return model


def names(items):
    return [item.name for item in items]


def summary(model, **options):
    lines = []
    model.summary(print_fn=lambda line, **unused: lines.append(line), **options)
    return lines


def wiring(model):
    config = json.loads(model.to_json())["config"]
    nodes = [[x["class_name"], x["name"], x["inbound_nodes"]] for x in config["layers"]]
    return json.dumps([nodes, config["input_layers"], config["output_layers"]], sort_keys=True)


def branching(keras, layers):
    left, right = keras.Input((3,), name="left"), keras.Input((3,), name="right")
    shared = layers.Dense(2, activation="tanh")
    inner = keras.Sequential([layers.Dense(2, input_shape=(2,)), layers.BatchNormalization()])
    a, b = shared(left), inner(shared(right), training=False)
    joined = layers.Concatenate(name="a_rather_long_name_for_a_layer")([a, b])
    return keras.Model([left, right], {"sum": layers.Add()([a, b]), "top": layers.Dense(1)(joined)})


@eager
def nested_layers_own_their_weights(tf):
    _, layers = start(tf)

    class Block(layers.Layer):
        def __init__(self, width=2, **kwargs):
            super().__init__(**kwargs)
            self.scale = tf.Variable(2.0, name="scale")
            self.stack = [layers.Dense(width, kernel_regularizer="l2")]
            self.stack.append(layers.BatchNormalization())
            self.named = {"b": layers.Dense(1), "a": layers.Dense(width)}

        def build(self, input_shape):
            self.count = self.add_weight("count", (), initializer="ones", trainable=False)

        def call(self, x):
            for layer in self.stack + [self.named["a"], self.named["b"]]:
                x = layer(x)
            self.add_loss(tf.reduce_sum(x))
            return x * self.scale

    block = Block(3)
    block(data(2, 4))
    y = settled(block)(data(2, 4).astype("float64"))
    found = [y, names(block.weights), names(block.trainable_weights), block.losses]
    block.trainable = False
    found += [names(block.non_trainable_weights), block.stack[0].trainable, block.count_params()]
    twin = copy.deepcopy(block)
    return found + [block.get_config(), block.compute_output_shape((5, 4)), twin(data(2, 4))]


@eager
def training_and_masks_are_passed_down(tf):
    keras, layers = start(tf)
    seen = []

    class Spy(layers.Layer):
        def call(self, x, training=None, mask=None):
            seen.append([training, mask])
            return x

    class Deaf(layers.Layer):
        def __init__(self):
            super().__init__()
            self.spy = Spy()

        def call(self, x):
            return self.spy(x)

    model = keras.Sequential([layers.Embedding(4, 2, mask_zero=True), layers.Dense(2), Deaf()])
    del seen[:]
    words = np.array([[1, 2, 0]])
    model(words), model(words, training=True), model(words, False), Spy()(data(1), True)
    return seen


@eager
def functional_model(tf):
    keras, layers = start(tf)
    model = settled(branching(keras, layers))
    x = [data(2, 3), data(2, 3, seed=1)]
    twins = [keras.Model.from_config(model.get_config()), keras.models.clone_model(model)]
    for twin in twins:
        twin.set_weights(model.get_weights())
    by_name = model({"right": x[1], "left": x[0]})
    facts = [names(model.layers), names(model.weights), model.output_names, model.output_shape]
    return [model(x), by_name, [twin(x) for twin in twins], facts, wiring(model)]


@eager
def summaries(tf):
    keras, layers = start(tf)
    model = branching(keras, layers)
    stack = keras.Sequential(
        [keras.Input((8, 8, 1)), layers.Conv2D(40, 3), layers.MaxPooling2D(), layers.Flatten()]
    )
    chain = keras.Model(stack.inputs, stack.layers[1].output)
    nested = summary(model, expand_nested=True, show_trainable=True)
    return [summary(model), nested, summary(stack), summary(chain, line_length=50)]


@eager
def model_from_the_middle_of_another(tf):
    keras, layers = start(tf)
    whole = keras.Sequential([layers.Dense(3, input_dim=2), layers.Dense(4), layers.Dense(1)])
    settled(whole)
    head = keras.Model(whole.input, [layer.output for layer in whole.layers[:2]])
    tail = keras.Model(whole.layers[1].input, whole.get_layer(index=-1).output)
    return [head(data(1, 2)), tail(data(1, 3)), len(tail.layers), tail.input_shape]


@eager
def operators_become_layers(tf):
    keras, layers = start(tf)
    x = keras.Input((4,))
    y = layers.Dense(4)(x / 2.0) + x
    y = tf.concat([tf.nn.relu(y), 1.0 - tf.exp(y[:, ::2])], axis=-1)
    y = tf.reduce_mean(tf.reshape(y, (-1, 2, 3)), axis=1)[:, tf.newaxis]
    model = settled(keras.Model(x, y))
    twin = keras.Model.from_config(json.loads(model.to_json())["config"])
    twin.set_weights(model.get_weights())
    return [model(data(3, 4)), twin(data(3, 4)), y.shape, names(model.layers)]


@eager
def any_function_takes_keras_tensors(tf):
    keras, layers = start(tf)
    x = keras.Input((None, 4))
    unit = tf.math.l2_normalize(layers.Dense(4)(x), axis=-1) * data(4)
    a, b = tf.split(unit, 2, axis=-1)
    flat = tf.reshape(tf.matmul(a, b, transpose_a=True), [tf.shape(x)[0], 4])
    y = tf.where(flat > 0, flat, tf.zeros_like(flat)) + tf.one_hot(tf.argmax(flat, 1), 4)
    model = settled(keras.Model(x, layers.Dense(1)(tf.pad(y, [[0, 0], [1, 0]]))))
    twin = keras.Model.from_config(json.loads(model.to_json())["config"])
    twin.set_weights(model.get_weights())
    return [model(data(3, 2, 4)), twin.predict(data(2, 5, 4), verbose=0), model.output_shape]


@eager
def sequential_builds_late_and_pops(tf):
    keras, layers = start(tf)
    model = keras.Sequential([layers.Dense(3), layers.Dense(2)])
    found = [model.built, raised(model.summary)]
    model(data(5, 4))
    found += [names(model.weights), model.output_shape, names(model.layers)]
    model(data(2, 4))
    model.pop()
    found += [model.output_shape, settled(model)(data(1, 4))]
    other = keras.Sequential([layers.Dense(3)])
    other.build((None, 2))
    other.add(layers.Dense(1))
    again = keras.Sequential.from_config(other.get_config())
    return found + [summary(other), summary(again), other.compute_output_shape((7, 2))]


@eager
def subclassed_model(tf):
    keras, layers = start(tf)

    class Net(keras.Model):
        def __init__(self, width):
            super().__init__()
            self.first, self.norm = layers.Dense(width), layers.BatchNormalization()
            self.last, self.spare = layers.Dense(1), layers.Dense(1)

        def call(self, x):
            return self.last(self.norm(self.first(x)))

    called, built = Net(3), Net(2)
    called(data(1, 2))
    built.build((None, 2))
    return [names(called.weights), names(built.weights), summary(built), built.get_config()]


@eager
def mixed_policy(tf):
    keras, layers = start(tf)
    layer = layers.Dense(2, dtype=keras.mixed_precision.Policy("mixed_float16"))
    y = layer(data(1, 3))
    double = layers.Dense(2, dtype="float64")
    return [y.dtype, layer.kernel.dtype, layer.compute_dtype, double(data(1, 3)).dtype]


@eager
def mistakes(tf):
    keras, layers = start(tf)
    x, other = keras.Input((3,)), keras.Input((3,))
    y = layers.Dense(2, name="d")(x)
    model = keras.Model(x, y)
    attempts = [
        lambda: model(data(1, 4)),
        lambda: model([data(1, 3), data(1, 3)]),
        lambda: keras.Model(other, y),
        lambda: keras.Model(x, layers.Dense(1, name="d")(y)),
        lambda: keras.Model(x, tf.zeros(2)),
        lambda: model.get_layer("none"),
        lambda: model.set_weights([]),
        lambda: keras.Sequential([layers.Dense]),
        lambda: keras.Sequential().pop(),
        lambda: layers.Dense(1, size=3),
        lambda: layers.Dense(1).output,
        lambda: keras.Input(),
        lambda: bool(x),
        lambda: x.numpy(),
        lambda: np.array(x, "float32"),
    ]
    return [raised(attempt) for attempt in attempts]
