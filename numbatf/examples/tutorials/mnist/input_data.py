"""MNIST in batches, as TensorFlow's tutorials read it."""

import os
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from numbatf.examples import mnist_files
from numbatf.formats.idx import read_idx
from numbatf.graph import dtypes
from numbatf.ops.randoms import get_seed

_CLASSES, _PIXELS, _FAKE_EXAMPLES = 10, 784, 10_000


class DataSet:
    """Images and labels, served in batches that go round them without end.

    `images` are bytes, [count, rows, columns, 1]. As float32 they are scaled to [0, 1], and
    `reshape` flattens each. `one_hot` concerns only fake data. As in TensorFlow, making a DataSet
    seeds NumPy's global generator, which then shuffles it.
    """

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        np.random.seed(get_seed(seed)[seed is not None])
        dtype = dtypes.as_dtype(dtype).base_dtype
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"a DataSet's images are uint8 or float32, not {dtype.name}")
        if not fake_data:
            if len(images) != len(labels):
                raise AssertionError(f"there are {len(images)} images but {len(labels)} labels")
            if reshape:
                count, rows, columns, depth = images.shape
                if depth != 1:
                    raise AssertionError(f"reshape=True needs images of one channel, not {depth}")
                images = images.reshape(count, rows * columns)
            if dtype == dtypes.float32:
                images = np.multiply(images, 1 / 255, dtype=np.float32)
        self.one_hot = one_hot
        # Programs reach for these by TensorFlow's private names.
        self._images, self._labels = images, labels
        self._num_examples = _FAKE_EXAMPLES if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0

    @property
    def images(self) -> np.ndarray:
        """All the images, in this epoch's order."""
        return self._images

    @property
    def labels(self) -> np.ndarray:
        """All the labels, in this epoch's order."""
        return self._labels

    @property
    def num_examples(self) -> int:
        """How many images there are."""
        return self._num_examples

    @property
    def epochs_completed(self) -> int:
        """How often the batches have run past the last image."""
        return self._epochs_completed

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[Any, Any]:
        """The next images and labels. A batch that ends an epoch is filled from the next one."""
        if fake_data:
            label = [1] + [0] * (_CLASSES - 1) if self.one_hot else 0
            return [[1] * _PIXELS] * batch_size, [label] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        images, labels = self._take(batch_size)
        if self._index_in_epoch <= self._num_examples:
            return images, labels
        lacking, self._index_in_epoch = self._index_in_epoch - self._num_examples, 0
        self._epochs_completed += 1
        if shuffle:
            self._shuffle()
        more_images, more_labels = self._take(lacking)
        return np.concatenate([images, more_images]), np.concatenate([labels, more_labels])

    def _take(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch = rows.stop
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self._images[order], self._labels[order]


class Datasets(NamedTuple):
    """The three parts of a data set."""

    train: DataSet
    validation: DataSet
    test: DataSet


def dense_to_one_hot(labels_dense: np.ndarray, num_classes: int) -> np.ndarray:
    """A float64 row for each label, with a one in that label's column."""
    labels = np.ravel(labels_dense)
    if labels.size and not 0 <= labels.min() <= labels.max() < num_classes:
        span = f"{labels.min()} to {labels.max()}"
        raise IndexError(f"labels from {span} do not fit one-hot rows of {num_classes}")
    return (labels[:, None] == np.arange(num_classes)).astype(np.float64)


def read_data_sets(
    train_dir: str | os.PathLike[str],
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = mnist_files.SOURCE_URL,
) -> Datasets:
    """Reads the four IDX files in `train_dir`, after downloading any that it lacks.

    The first `validation_size` of the training images are set apart for validation.
    """
    if fake_data:
        return Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in range(3)))
    mnist_files.download(Path(train_dir), source_url)
    train, test = mnist_files.load(Path(train_dir))
    if not 0 <= validation_size <= len(train.labels):
        raise ValueError(
            f"validation_size is {validation_size}; it must be from 0 to {len(train.labels)}, "
            f"the number of training images in {train_dir}"
        )

    def part(digits: mnist_files.Digits, rows: slice) -> DataSet:
        images, labels = digits.images[rows, ..., None], digits.labels[rows]
        labels = dense_to_one_hot(labels, _CLASSES) if one_hot else labels
        return DataSet(images, labels, dtype=dtype, reshape=reshape, seed=seed)

    return Datasets(
        part(train, slice(validation_size, None)),
        part(train, slice(validation_size)),
        part(test, slice(None)),
    )


def load_mnist(train_dir: str | os.PathLike[str] = "MNIST-data") -> Datasets:
    """`read_data_sets`, with a default folder."""
    return read_data_sets(train_dir)


def extract_images(f: IO[bytes]) -> np.ndarray:
    """The bytes of an open IDX file of images, as [count, rows, columns, 1]."""
    return read_idx(Path(f.name), 3)[..., None]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = 10) -> np.ndarray:
    """The labels in an open IDX file."""
    labels = read_idx(Path(f.name), 1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels
