"""tf.data: the time to take 50 batches from a pipeline."""

import tempfile

import numpy as np

from benchmarks.workloads import Workload
from benchmarks.workloads.images import photo

_RANDOM = np.random.RandomState(0)
_IMAGES = _RANDOM.randint(0, 256, (4096, 28, 28), "uint8")
_LABELS = _RANDOM.randint(0, 10, len(_IMAGES))
_BATCHES = 50


def _workload(name, pipeline):
    def build(tf, session):
        folder = tempfile.TemporaryDirectory()
        iterator = tf.data.make_initializable_iterator(pipeline(tf, folder.name + "/data"))
        batch = iterator.get_next()
        session.run(iterator.initializer)

        def step(folder=folder):
            return [session.run(batch) for _ in range(_BATCHES)][-1][-1]

        return step

    # TensorFlow 2 shuffles in another order than 1.15, which the tests compare with.
    return Workload(name, build, answer=lambda step: np.shape(step()))


def _slices(tf):
    return tf.data.Dataset.from_tensor_slices((_IMAGES, _LABELS)).shuffle(4096, seed=1).repeat()


def _scaled(tf):
    return lambda image, label: (tf.cast(image, tf.float32) / 255, tf.one_hot(label, 10))


def _in_memory(tf, path):
    return _slices(tf).batch(64)


def _mapped(tf, path):
    return _slices(tf).map(_scaled(tf)).batch(64).prefetch(1)


def _augmented(tf, path):
    def augment(image, label):
        image = tf.random_crop(tf.pad(image[:, :, None], [[2, 2], [2, 2], [0, 0]]), [28, 28, 1])
        return _scaled(tf)(tf.image.random_flip_left_right(image), label)

    return _slices(tf).map(augment).batch(64)


def _records(tf, path, contents):
    with tf.io.TFRecordWriter(path) as writer:
        for content, label in zip(contents, _LABELS):
            example = tf.train.Example()
            example.features.feature["image"].bytes_list.value.append(content)
            example.features.feature["label"].int64_list.value.append(label)
            writer.write(example.SerializeToString())
    features = {"image": tf.string, "label": tf.int64}
    features = {key: tf.io.FixedLenFeature([], dtype) for key, dtype in features.items()}
    return tf.data.TFRecordDataset(path).shuffle(1000, seed=1).repeat(), features


def _parsed(tf, path):
    def parse(record):
        found = tf.io.parse_single_example(record, features)
        image = tf.reshape(tf.io.decode_raw(found["image"], tf.uint8), [28, 28])
        return _scaled(tf)(image, found["label"])

    records, features = _records(tf, path, (image.tobytes() for image in _IMAGES))
    return records.map(parse).batch(64)


def _jpegs(tf, path):
    def decode(record):
        found = tf.io.parse_single_example(record, features)
        image = tf.image.resize(tf.image.decode_jpeg(found["image"], 3), [128, 128])
        return image / 255, found["label"]

    smooth = tf.image.resize(_IMAGES[:3].transpose(1, 2, 0), [256, 256])
    with tf.Session() as session:
        content = session.run(tf.image.encode_jpeg(tf.cast(smooth, tf.uint8)))
    records, features = _records(tf, path, [content] * 64)
    return records.map(decode, tf.data.experimental.AUTOTUNE).batch(8).prefetch(1)


def _photos(tf, path):
    def decode(file):
        image = tf.image.decode_jpeg(tf.io.read_file(file), 3)
        return (tf.image.resize(tf.image.convert_image_dtype(image, tf.float32), [160, 160]),)

    pixels, paths = tf.placeholder(tf.uint8, [None, None, 3]), [f"{path}{at}" for at in range(200)]
    content, random = tf.image.encode_jpeg(pixels), np.random.RandomState(0)
    with tf.Session() as session:
        for at, name in enumerate(paths):
            with open(name, "wb") as file:
                file.write(session.run(content, {pixels: photo(375 - at % 50, 500 - at, random)}))
    files = tf.data.Dataset.from_tensor_slices(paths).shuffle(200, seed=1).repeat()
    return files.map(decode, tf.data.experimental.AUTOTUNE).batch(4).prefetch(1)


def _csv(tf, path):
    def decode(line):
        *fields, label = tf.io.decode_csv(line, [[0.0]] * 12 + [[0]])
        return tf.stack(fields), label

    np.savetxt(path, np.column_stack([_IMAGES[:, 0, :12] / 8, _LABELS]), "%g", ",", header="x")
    return tf.data.TextLineDataset(path).skip(1).map(decode).shuffle(1000, 1).repeat().batch(64)


def _sentences(tf, path):
    def sentences():
        for image, label in zip(_IMAGES, _LABELS):
            yield image[0, : 5 + 2 * label], label

    dataset = tf.data.Dataset.from_generator(sentences, (tf.int32, tf.int64), ([None], []))
    return dataset.repeat().padded_batch(16, ([None], []))


WORKLOADS = [
    _workload("shuffle, batch", _in_memory),
    _workload("shuffle, map, batch", _mapped),
    _workload("shuffle, random crop and flip, batch", _augmented),
    _workload("TFRecord, parse, batch", _parsed),
    _workload("TFRecord, JPEG, resize, batch", _jpegs),
    _workload("JPEG files of 200 sizes, resize, batch", _photos),
    _workload("CSV, shuffle, batch", _csv),
    _workload("generator, padded batch", _sentences),
]
