"""Trains a classifier of handwritten digits."""

import argparse
import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import numbatf as tf
from numbatf import horovod as hvd
from numbatf.collectives import job
from numbatf.examples import mnist_files
from numbatf.examples.mnist_files import Digits
from numbatf_kernels.codegen import cache

SIDE, CLASSES, BATCH = 28, 10, 100
STEPS_PER_SUMMARY = 10


def parameters(*shape: int) -> tuple[tf.Variable, tf.Variable]:
    """A layer's weights and its bias."""
    weights = tf.truncated_normal(shape, stddev=math.prod(shape[:-1]) ** -0.5)
    return tf.Variable(weights, name="weights"), tf.Variable(tf.zeros(shape[-1:]), name="bias")


def dense(x: tf.Tensor, units: int) -> tf.Tensor:
    """A fully connected layer."""
    inputs = math.prod(x.shape[1:].as_list())
    with tf.name_scope("dense"):
        weights, bias = parameters(inputs, units)
        return tf.matmul(tf.reshape(x, [-1, inputs]), weights) + bias


def convolve_and_pool(x: tf.Tensor, channels: int) -> tf.Tensor:
    """A 5x5 convolution, ReLU, and a pool that halves each side."""
    with tf.name_scope("convolution"):
        weights, bias = parameters(5, 5, int(x.shape[-1]), channels)
        x = tf.nn.relu(tf.nn.conv2d(x, weights, [1, 1, 1, 1], "SAME") + bias)
        return tf.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")


def softmax(x: tf.Tensor, dropout: tf.Tensor) -> tf.Tensor:
    """Softmax regression."""
    return dense(x, CLASSES)


def mlp(x: tf.Tensor, dropout: tf.Tensor) -> tf.Tensor:
    """One hidden layer."""
    return dense(tf.nn.relu(dense(x, 500)), CLASSES)


def cnn(x: tf.Tensor, dropout: tf.Tensor) -> tf.Tensor:
    """The classic convolutional network."""
    x = convolve_and_pool(x[..., tf.newaxis], 32)
    x = convolve_and_pool(x, 64)
    x = tf.nn.relu(dense(x, 1024))
    return dense(tf.nn.dropout(x, rate=dropout), CLASSES)


# Each model, and its learning rate at the start.
MODELS = {"softmax": (softmax, 1e-2), "mlp": (mlp, 4e-3), "cnn": (cnn, 2e-3)}


def logits_of(name: str, images: tf.Tensor, dropout: tf.Tensor) -> tf.Tensor:
    """A model's scores for uint8 images. Its name begins those of its variables."""
    with tf.name_scope(name):
        return MODELS[name][0](tf.cast(images, tf.float32) / 255, dropout)


def saved_model(folder: Path) -> str | None:
    """The name of the model in a folder's latest checkpoint, or None if it has no checkpoint."""
    path = tf.train.latest_checkpoint(folder)
    if path is None:
        return None
    for variable, _ in tf.train.list_variables(path):
        if (name := variable.partition("/")[0]) in MODELS:
            return name
    raise ValueError(f"{path} was not saved by numbatf.examples.mnist")


def summaries(images: tf.Tensor, **scalars: tf.Tensor) -> tf.Tensor:
    """What TensorBoard shows of a step."""
    shown = [tf.summary.scalar(name, value) for name, value in scalars.items()]
    shown += [tf.summary.histogram(v.op.name, v) for v in tf.trainable_variables()]
    return tf.summary.merge([*shown, tf.summary.image("digits", images[..., tf.newaxis])])


def train(
    name: str,
    training: Digits,
    test: Digits,
    epochs: int,
    writer: "tf.summary.FileWriter | None" = None,
    checkpoints: Path | None = None,
) -> float:
    """Trains a model, and returns its accuracy on the test set.

    It is saved in `checkpoints` after each epoch. Those saved there before count towards `epochs`.
    Under `mpiexec`, each rank takes a batch of its own at each step, and the first does the saving.
    """
    hvd.init()
    rank, ranks = hvd.rank(), hvd.size()
    steps_per_epoch = math.ceil(len(training.labels) / (BATCH * ranks))
    steps = epochs * steps_per_epoch
    tf.set_random_seed(rank)

    images = tf.placeholder(tf.uint8, [None, SIDE, SIDE], "images")
    labels = tf.placeholder(tf.int64, [None], "labels")
    dropout = tf.placeholder(tf.float32, [], "dropout")
    logits = logits_of(name, images, dropout)
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    loss = tf.reduce_mean(losses)
    correct = tf.reduce_sum(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.int32))

    step = tf.train.get_or_create_global_step()
    rate = MODELS[name][1] * (1 - tf.cast(step, tf.float32) / steps)
    descend = hvd.DistributedOptimizer(tf.train.AdamOptimizer(rate)).minimize(loss, step)
    agree = hvd.broadcast_global_variables(0) if ranks > 1 else []
    saver = tf.train.Saver(save_relative_paths=True) if checkpoints and not rank else None
    if writer:
        accuracy = correct / tf.size(labels)
        summary = summaries(images, loss=loss, accuracy=accuracy, learning_rate=rate)
        writer.add_graph(loss.graph)

    def batches(
        digits: Digits, dropped: float, seed: int = 0, shares: int = 1
    ) -> Iterator[dict[tf.Tensor, Any]]:
        order = np.random.default_rng(seed).permutation(len(digits.labels))
        for joined in np.split(order, range(BATCH * shares, len(order), BATCH * shares)):
            rows = np.resize(joined, max(len(joined), shares))[rank % shares :: shares]
            yield {images: digits.images[rows], labels: digits.labels[rows], dropout: dropped}

    with tf.Session() as session:
        if saver and (latest := tf.train.latest_checkpoint(checkpoints)):
            saver.restore(session, latest)
            print(f"Resuming from {latest}, at step {session.run(step)} of {steps}", flush=True)
        else:
            session.run(tf.global_variables_initializer())
        session.run(agree)
        done = int(session.run(step))
        with tqdm(
            desc=name, total=steps, initial=min(done, steps), unit="step", disable=rank > 0
        ) as bar:
            for epoch in range(done // steps_per_epoch + 1, epochs + 1):
                shuffled = batches(training, dropped=0.5, seed=epoch, shares=ranks)
                for feeds in itertools.islice(shuffled, done % steps_per_epoch, None):
                    if writer and done % STEPS_PER_SUMMARY == 0:
                        value, _, shown = session.run([loss, descend, summary], feeds)
                        writer.add_summary(shown, done)
                    else:
                        value, _ = session.run([loss, descend], feeds)
                    bar.set_postfix(epoch=epoch, loss=f"{value:.4f}", refresh=False)
                    bar.update()
                    done += 1
                if saver and checkpoints:
                    saver.save(session, checkpoints / "model")
        right = sum(session.run(correct, feeds) for feeds in batches(test, dropped=0))
    return right / len(test.labels)


def load(folder: Path | None, download: bool) -> tuple[Digits, Digits]:
    """The training set and the test set, checked to suit the models."""
    if download:
        folder = folder or cache.directory("mnist")
        mnist_files.download(folder)
    training, test = mnist_files.load(folder or mnist_files.SAMPLE)
    for images, labels in training, test:
        if images.shape[1:] != (SIDE, SIDE) or not len(images):
            raise ValueError(f"{folder} has images of shape {images.shape}, not (N > 0, 28, 28)")
        if labels.max() >= CLASSES:
            raise ValueError(f"{folder} has the label {labels.max()}, outside 0 to 9")
    if not job.current().rank:
        print("Using", folder or "the sample of MNIST in the package; --download gets the full set")
        print(
            f"{len(training.labels):,} images to train on, {len(test.labels):,} held out",
            flush=True,
        )
    return training, test


def choose_model(asked: str | None, checkpoints: Path | None) -> str:
    """The model to train. The folder for its checkpoints is made, so that it fails early."""
    if checkpoints is None:
        return asked or "cnn"
    checkpoints.mkdir(parents=True, exist_ok=True)
    saved = saved_model(checkpoints)
    if asked and saved and asked != saved:
        raise ValueError(f"{checkpoints} holds the model {saved}. Give {asked} another folder")
    return asked or saved or "cnn"


def main(arguments: Sequence[str] | None = None) -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m numbatf.examples.mnist", description=__doc__)
    add = parser.add_argument
    add("--model", choices=MODELS, help="default: that of the checkpoint, or else cnn")
    add("--epochs", type=int, metavar="N", help="default: 10 on the sample, or else 2")
    add("--data", type=Path, metavar="DIR", help="a folder of four IDX files, gzipped or not")
    add("--download", action="store_true", help="get all of MNIST, into DIR or the cache folder")
    add("--logdir", type=Path, metavar="DIR", help="write summaries for TensorBoard to this folder")
    add("--checkpoint", type=Path, metavar="DIR", help="save each epoch here, and resume from here")
    options = parser.parse_args(arguments)
    if options.epochs is not None and options.epochs < 1:
        parser.error("--epochs must be at least 1")
    epochs = options.epochs or (2 if options.data or options.download else 10)
    hvd.init()
    try:
        name = choose_model(options.model, options.checkpoint)
        training, test = load(options.data, options.download)
        writer = (
            tf.summary.FileWriter(options.logdir) if options.logdir and not hvd.rank() else None
        )
        accuracy = train(name, training, test, epochs, writer, options.checkpoint)
    except (OSError, ValueError, tf.OpError) as error:
        sys.exit(f"error: {error}")
    if not hvd.rank():
        print(f"test accuracy {accuracy:.4f}")


if __name__ == "__main__":
    main()
