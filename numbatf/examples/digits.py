"""Reads the handwritten digit in each of some photos or scans."""

import argparse
import contextlib
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import numbatf as tf
from numbatf.examples import handwriting, mnist, mnist_files, photos
from numbatf.examples.mnist import SIDE
from numbatf.examples.mnist_files import Digits
from numbatf_kernels.codegen import cache

COPIES = 12


def with_print(digits: Digits) -> Digits:
    """Adds printed digits. Many people write 1, 6 and 9 as in print, and few in MNIST do."""
    glyphs = []
    for digit in range(mnist.CLASSES):
        picture = Image.new("L", (100, 100))
        ImageDraw.Draw(picture).text((30, 10), str(digit), 255, ImageFont.load_default(64))
        glyphs.append(handwriting.as_mnist(picture))
    labels = np.arange(len(digits.labels) // 20) % mnist.CLASSES
    images = np.concatenate([digits.images, np.stack(glyphs)[labels]])
    return Digits(images, np.concatenate([digits.labels, labels]))


def varied(digits: Digits, copies: int) -> Digits:
    """Copies that are slanted, stretched and shifted, to stand in for other people's hands."""
    random, middle = np.random.default_rng(0), np.full(2, (SIDE - 1) / 2)
    images = digits.images.repeat(copies, axis=0)
    for image in images:
        matrix = np.eye(2) + random.normal(0, [[0.06, 0.12], [0.16, 0.12]])
        offset = middle - matrix @ middle + random.normal(0, 0.7, 2)
        image[...] = ndimage.affine_transform(image, matrix, offset, order=1)
    return Digits(images, digits.labels.repeat(copies))


def default_checkpoints() -> Path:
    """A folder with a CNN, which is trained on the package's sample the first time."""
    folder = cache.directory("digits")
    if not folder.exists():
        print(f"Training on the sample of MNIST, once, for {folder}", file=sys.stderr)
        training, test = mnist_files.load(mnist_files.SAMPLE)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as room, tf.Graph().as_default():
            draft = Path(room, "draft")
            mnist.train("cnn", varied(with_print(training), COPIES), test, 1, checkpoints=draft)
            with contextlib.suppress(OSError):  # another process was first
                draft.rename(folder)
    return folder


def reader(checkpoints: Path) -> Callable[[Image.Image], np.ndarray]:
    """A function from a picture to the probability of each digit."""
    name = mnist.saved_model(checkpoints)
    if name is None:
        raise ValueError(f"{checkpoints} has no checkpoint. numbatf.examples.mnist saves them")
    with tf.Graph().as_default():
        image = tf.placeholder(tf.uint8, [SIDE, SIDE])
        chances = tf.nn.softmax(mnist.logits_of(name, image[tf.newaxis], tf.constant(0.0)))[0]
        session = tf.Session()
        tf.train.Saver().restore(session, tf.train.latest_checkpoint(checkpoints))
    return lambda picture: session.run(chances, {image: handwriting.as_mnist(picture)})


def main(arguments: Sequence[str] | None = None) -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m numbatf.examples.digits", description=__doc__)
    add = parser.add_argument
    add("pictures", nargs="+", type=Path, metavar="PICTURE", help="one digit, dark or light")
    add("--checkpoint", type=Path, metavar="DIR", help="a model saved by numbatf.examples.mnist")
    options = parser.parse_args(arguments)
    try:
        read = reader(options.checkpoint or default_checkpoints())
    except (OSError, ValueError, tf.OpError) as error:
        sys.exit(f"error: {error}")

    def describe(picture: Image.Image) -> str:
        chances = read(picture)
        return f" {chances.argmax()} ({chances.max():.0%})"

    photos.describe_each(options.pictures, describe)


if __name__ == "__main__":
    main()
