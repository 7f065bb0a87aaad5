"""Finds a dataset's files in the cache folder, or downloads them, and reads them."""

import json
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from numbatf.keras import defaults
from numbatf.keras.datasets import _pickles
from numbatf.keras.utils import files

ORIGIN = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
CIFAR_ORIGIN = "https://www.cs.toronto.edu/~kriz/"
Pair = tuple[np.ndarray, np.ndarray]
Split = tuple[Pair, Pair]
"""(inputs, labels) for training, and then for testing."""
_DAMAGE = pickle.UnpicklingError, zipfile.BadZipFile, zlib.error, EOFError
_MISFIT = AttributeError, LookupError, TypeError, ValueError


def found(path: Any, name: str, checksum: str, cache_dir: Any = None) -> Path:
    """The file at `path` in the cache, whatever it holds, or else a checked download of `name`."""
    place = files.cache_folder(cache_dir) / path
    if not place.is_file():
        files.download(ORIGIN + name, place, checksum)
    return place


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file in any error that comes of what it holds."""
    try:
        yield
    except (*_DAMAGE, *_MISFIT) as error:
        raise ValueError(
            f"{path} is damaged, or is not this dataset ({error}). Delete it to download it again"
        ) from None


def arrays(path: Path, *names: str) -> list[np.ndarray]:
    """Some of the arrays in an .npz file."""

    def read(archive: zipfile.ZipFile, name: str) -> np.ndarray:
        with archive.open(f"{name}.npy") as file:
            is_first = npy.read_magic(file) == (1, 0)
            header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            if header(file)[2].hasobject:
                return _pickles.load(file)
            file.seek(0)
            return npy.read_array(file, allow_pickle=False)

    with reading(path), zipfile.ZipFile(path) as archive:
        return [read(archive, name) for name in names]


def word_index(path: Any, name: str, checksum: str) -> dict[str, int]:
    """The dict in a JSON file."""
    place = found(path, name, checksum)
    with reading(place):
        return json.loads(place.read_bytes())


def shuffled(random: np.random.RandomState, x: np.ndarray, y: np.ndarray) -> Pair:
    """Both, in one random order."""
    order = random.permutation(len(x))
    return x[order], y[order]


def split(x: np.ndarray, y: np.ndarray, test_split: float) -> Split:
    """With the last examples kept for testing."""
    if not 0 <= test_split < 1:
        raise ValueError(f"test_split must be in [0, 1), not {test_split}")
    cut = int(len(x) * (1 - test_split))
    return (x[:cut], y[:cut]), (x[cut:], y[cut:])


def cifar_folder(name: str, archive_name: str, checksum: str, cache_dir: Any) -> Path:
    """The folder of CIFAR's batches, where Keras 2 or Keras 3 would have put it."""
    cache = files.cache_folder(cache_dir)
    for folder in cache / name, cache / f"{name}-target" / name:
        if folder.is_dir():
            return folder
    spellings = f"{name}.tar.gz", f"{name}-target_archive", f"{name}-target.tar.gz", archive_name
    archive = next(filter(Path.is_file, map(cache.joinpath, spellings)), cache / spellings[0])
    if not archive.is_file():
        files.download(CIFAR_ORIGIN + archive_name, archive, checksum)
    files.unpack_once(archive, cache / name)
    if not (cache / name).is_dir():
        raise ValueError(f"{archive} holds no folder {name}. Delete it to download it again")
    return cache / name


def cifar_batch(path: Any, label_key: str = "labels") -> tuple[np.ndarray, list[int]]:
    """The images in one of CIFAR's files, with their channels first, and their labels."""
    with reading(path), open(path, "rb") as file:
        batch = _pickles.load(file)
        return batch["data"].reshape(-1, 3, 32, 32), batch[label_key]


def cifar(paths: list[Path], label_key: str, dtype: Any) -> Pair:
    """The images of some batches, in the default format, and a column of their labels."""
    x, y = map(np.concatenate, zip(*(cifar_batch(path, label_key) for path in paths), strict=True))
    if defaults.image_data_format() == "channels_last":
        x = np.ascontiguousarray(np.moveaxis(x, 1, 3))
    return x, y.astype(dtype)[:, None]
