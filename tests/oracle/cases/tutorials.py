"""The tutorials' reader of MNIST."""

import importlib
from pathlib import Path

import numpy as np

from tests.oracle.harness import fails, program

SAMPLE = Path(__file__).parents[3] / "numbatf" / "examples" / "mnist_sample"


def read(tf, folder=SAMPLE, **options):
    package = tf.__name__.partition(".")[0]
    input_data = importlib.import_module(package + ".examples.tutorials.mnist.input_data")
    return input_data.read_data_sets(str(folder), **options)


def glimpse(images, labels):
    images, labels = np.asarray(images), np.asarray(labels)
    return images.shape, images.reshape(-1, 784)[:12, 400:410], labels.shape, labels[:12]


@program
def batches(tf):
    sets = read(tf, validation_size=10, seed=3, one_hot=True)
    seen = [sets._fields, [part.num_examples for part in sets]]
    for size in 4, 6, 3, 9, 25, 2, 2:
        seen += [glimpse(*sets.validation.next_batch(size)), sets.validation.epochs_completed]
    return seen, glimpse(*sets.train.next_batch(5)), glimpse(sets.test.images, sets.test.labels)


@program
def bytes_in_order(tf):
    sets = read(tf, validation_size=5, dtype=tf.uint8, reshape=False)
    return [glimpse(*sets.validation.next_batch(3, shuffle=False)) for _ in range(4)]


@program
def seeded_by_the_graph(tf):
    tf.set_random_seed(7)
    sets = read(tf, validation_size=0)
    return glimpse(*sets.test.next_batch(6)), sets.validation.images.shape, np.random.randint(999)


@program
def fake(tf):
    parts = [read(tf, "nowhere", fake_data=True, one_hot=hot).train for hot in (False, True)]
    return [(part.num_examples, glimpse(*part.next_batch(2, fake_data=True))) for part in parts]


fails("too much validation", lambda tf: read(tf))
fails("float64", lambda tf: read(tf, validation_size=0, dtype=tf.float64))
