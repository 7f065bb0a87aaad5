"""TensorFlow 2's files: object checkpoints, SavedModels, and Keras's models and weights.

    python -m tests.oracle.objects write FOLDER [numbatf]
    python -m tests.oracle.objects check FOLDER [numbatf]
    python -m tests.oracle.objects write_keras3 FOLDER

The first line made the fixtures, with tf-keras and with numbatf, and the last with Keras 3. They
were given names that end in .tar.xz, which packs the files. The writer records what it computes,
and `check` computes the same from the files.
"""

import importlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

ROWS = np.array([[0.5, -1.0], [0.25, 0.75], [-0.5, 0.1]], np.float32)
WORDS = np.array([[1, 4, 2], [3, 1, 0]], np.int32)
PICTURES = np.sin(np.arange(32, dtype=np.float32)).reshape(2, 4, 4, 1)
TEXTS = [["b z"], ["é a c b b"]]
LABELS = np.array([1, 0], np.int32)


def _module(tf):
    @tf.custom_gradient
    def halved(x):
        slope = tf.cos(x)
        return x / 2, lambda dy: dy * slope

    class Net(tf.Module):
        def __init__(self):
            super().__init__()
            self.w = tf.Variable([0.5, -0.3])
            self.parts = [{"calls": tf.Variable(0.0, trainable=False)}]
            entries = tf.lookup.KeyValueTensorInitializer(["a", "b"], [4, 5])
            self.ids = tf.lookup.StaticHashTable(entries, -1)
            self.seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)

        @tf.function(input_signature=[tf.TensorSpec([None, 2])])
        def __call__(self, rows):
            state, w = tf.zeros([2]), self.w * 1
            for row in rows:
                self.parts[0]["calls"].assign_add(1.0)
                if row[0] > 0:
                    state = tf.tanh(state * w + row)
            return halved(state * self.w)

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def find(self, keys):
            return {"ids": self.ids.lookup(keys), "seen": self.seen.lookup(keys)}

    return Net()


def _use_module(tf, net):
    with tf.GradientTape() as tape:
        y = net(ROWS)
    found = net.find(["b", "c"])
    return [y, tape.gradient(y, net.w), net.parts[0]["calls"], found["ids"], found["seen"]]


def _custom(tf, keras):
    class Scale(keras.layers.Layer):
        def build(self, shape):
            self.by = self.add_weight(name="by", shape=shape[-1:], regularizer="l2")

        def call(self, x, training=False):
            return x * self.by + (1.0 if training else 0.0)

    class Mine(keras.Model):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.blocks = [keras.layers.Dense(2), Scale()]
            self.top = keras.layers.Dense(2)

        def call(self, x):
            for block in self.blocks:
                x = block(x)
            return self.top(x)

    return {"Scale": Scale, "Mine": Mine}


def _pictures(keras):
    layers = keras.layers
    stack = [layers.Conv2D(2, 3), layers.BatchNormalization(), layers.LeakyReLU()]
    stack += [layers.MaxPooling2D(), layers.Flatten(), layers.Dropout(0.0)]
    return keras.Sequential([keras.Input((4, 4, 1)), *stack, layers.Dense(2, "softmax")])


def _words(keras):
    layers, words = keras.layers, keras.Input((3,), dtype="int32", name="words")
    x = layers.Embedding(5, 2, mask_zero=True)(words)
    x = layers.Bidirectional(layers.LSTM(2))(x)
    inner = keras.Sequential([keras.Input((4,)), layers.Dense(4)])
    x = layers.Reshape((2, 2))(inner(inner(x)) * 2.0)
    x = layers.Flatten()(layers.MultiHeadAttention(1, 2)(x, x))
    return keras.Model(words, layers.Dense(2, "softmax")(x))


def _text(tf, keras):
    layers, texts = keras.layers, keras.Input((1,), dtype=tf.string)
    ids = layers.TextVectorization(output_sequence_length=3)
    counts = layers.TextVectorization(output_mode="count")
    for layer in ids, counts:
        layer.adapt(["a b b", "c é b"])
    x = layers.Flatten()(layers.Embedding(6, 2)(ids(texts)))
    return keras.Model(texts, layers.Dense(1)(layers.Concatenate()([x, counts(texts)])))


def _compiled(model):
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def _predict(model, x):
    return [model(x)]


def _train_on(model, x):
    """The step depends on the optimizer's state."""
    return [model(x), model.train_on_batch(x, LABELS), model(x)]


def _plain(results):
    return [np.asarray(result).tolist() for result in results]


def write(tf, folder):
    keras, expected = tf.keras, {}
    net = _module(tf)
    net.seen.insert(["c"], tf.constant([9], tf.int64))
    net.w.assign([0.7, 0.2])
    tf.train.Checkpoint(net=net).save(str(folder / "checkpoint/net"))
    tf.saved_model.save(net, str(folder / "module"), net.find)
    expected["module"] = _use_module(tf, net)

    for name, model, x in ("pictures", _pictures(keras), PICTURES), ("words", _words(keras), WORDS):
        _compiled(model).train_on_batch(x, LABELS)
        for suffix in ".h5", ".keras":
            model.save(str(folder / name) + suffix)
        for suffix in "_only.h5", ".weights.h5", "_checkpoint/weights":
            model.save_weights(str(folder / name) + suffix)
        model.save(str(folder / name))
        expected[name] = _train_on(model, x)

    model = _text(tf, keras)
    model.save(str(folder / "text"))
    model.save(str(folder / "text.keras"))
    expected["text"] = _predict(model, tf.constant(TEXTS))

    model = _custom(tf, keras)["Mine"]()
    wrapped = keras.Sequential([keras.Input((2,)), model, keras.layers.Lambda(lambda x: x * 3)])
    model(ROWS)
    model.save(str(folder / "custom.keras"))
    wrapped.save(str(folder / "custom"))
    expected["custom"] = [wrapped(ROWS), wrapped(ROWS, training=True), sum(wrapped.losses)]
    expected["subclass"] = _predict(model, ROWS)
    (folder / "expected.json").write_text(json.dumps({k: _plain(x) for k, x in expected.items()}))


def write_keras3(tf, folder):
    keras, expected = importlib.import_module("keras"), {}
    for name, model, x in ("pictures", _pictures(keras), PICTURES), ("words", _words(keras), WORDS):
        _compiled(model).train_on_batch(x, LABELS)
        model.reset_metrics()
        for suffix in ".h5", ".keras":
            model.save(str(folder / name) + suffix)
        model.save_weights(str(folder / name) + ".weights.h5")
        # Keras 3's batch norm keeps another estimate of the variance.
        expected[name] = _train_on(model, x)[: 2 if name == "pictures" else None]
    (folder / "expected.json").write_text(json.dumps({k: _plain(x) for k, x in expected.items()}))


def checks(tf, folder):
    """For each file that is there: its name, the key of its results, and what computes them."""
    keras, custom = tf.keras, _custom(tf, tf.keras)

    def restored(path):
        net = _module(tf)
        tf.train.Checkpoint(net=net).restore(tf.train.latest_checkpoint(path)).assert_consumed()
        return _use_module(tf, net)

    def revived(path):
        model = keras.models.load_model(path)
        return [model(ROWS), model(ROWS, training=True), sum(model.losses)]

    def of_text(load):
        return lambda path: _predict(load(path), tf.constant(TEXTS))

    found = [
        ("text", "text", of_text(tf.saved_model.load)),
        ("text", "text", of_text(keras.models.load_model)),
        ("text.keras", "text", of_text(keras.models.load_model)),
        ("checkpoint", "module", restored),
        ("module", "module", lambda path: _use_module(tf, tf.saved_model.load(path))),
        ("custom", "custom", revived),
        ("custom", "custom", lambda path: _predict(tf.saved_model.load(path), ROWS)),
        (
            "custom.keras",
            "subclass",
            lambda path: _predict(keras.models.load_model(path, custom), ROWS),
        ),
    ]
    for name, build, x in ("pictures", _pictures, PICTURES), ("words", _words, WORDS):

        def whole(path, x=x):
            model = keras.models.load_model(path)
            # tf-keras drops the optimizer's state when it loads a SavedModel.
            is_dropped = os.path.isdir(path) and tf.__name__ == "tensorflow"
            return (_predict if is_dropped else _train_on)(model, x)

        def weights(path, build=build, x=x):
            model = build(keras)
            model.load_weights(path)
            return _predict(model, x)

        def resumed(path, build=build, x=x):
            model = _compiled(build(keras))
            model.load_weights(path + "/weights").expect_partial()
            return _train_on(model, x)

        def served(path, x=x):
            loaded = tf.saved_model.load(path)
            return list(loaded.signatures["serving_default"](tf.constant(x)).values())

        found += [(name + suffix, name, whole) for suffix in (".h5", ".keras", "")]
        found += [(name + suffix, name, weights) for suffix in ("_only.h5", ".weights.h5")]
        found += [(name + "_checkpoint", name, resumed), (name, name, served)]
    return [item for item in found if (folder / item[0]).exists()]


def check(tf, folder):
    expected = json.loads((folder / "expected.json").read_text())
    for name, key, compute in checks(tf, folder):
        for found, wanted in zip(_plain(compute(str(folder / name))), expected[key]):
            np.testing.assert_allclose(found, wanted, 1e-4, 1e-6, err_msg=name)


def main(action, folder, module="tensorflow"):
    os.environ["TF_USE_LEGACY_KERAS"] = "0" if action == "write_keras3" else "1"
    tf = importlib.import_module(module + ".compat.v2" * (module == "numbatf"))
    tf.compat.v1.enable_v2_behavior()
    run = {"write": write, "write_keras3": write_keras3, "check": check}[action]
    if not folder.endswith(".tar.xz"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        return run(tf, Path(folder))
    with tempfile.TemporaryDirectory() as files:
        run(tf, Path(files))
        shutil.make_archive(folder[: -len(".tar.xz")], "xztar", files, owner="root", group="root")


if __name__ == "__main__":
    main(*sys.argv[1:])
