"""MNIST's four IDX files: finding, fetching and reading them."""

import gzip
import math
import os
import struct
import sys
import zlib
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

SAMPLE = Path(__file__).with_name("mnist_sample")
SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
CHECKSUMS = {
    "train-images-idx3-ubyte": "md5:f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte": "md5:d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte": "md5:9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte": "md5:ec29112dd5afa0611ce80d1b7f02629c",
}
_GZIP_MAGIC = b"\x1f\x8b"
_MOST_INFLATION = 1032  # the best that deflate can do
_OF_BYTES = 0x800  # an IDX file's magic number, less its rank
_CHUNK = 1 << 24


class TruncatedFileError(ValueError, EOFError):
    """A file ends early. TensorFlow raises one of these classes or the other, by where it ends."""


class Digits(NamedTuple):
    """uint8 images, [count, rows, columns], and their uint8 labels."""

    images: np.ndarray
    labels: np.ndarray


def load(folder: Path) -> tuple[Digits, Digits]:
    """The training set and the test set."""
    return _read_pair(folder, "train"), _read_pair(folder, "t10k")


def download(folder: Path, url: str | None = None) -> None:
    """Fetches the files that `folder` lacks. Those from MNIST's own address are checksummed."""
    url = url or SOURCE_URL
    for name, checksum in CHECKSUMS.items():
        if _find(folder, name) is None:
            import pooch

            # Another address may serve another set, such as Fashion-MNIST, under the same names.
            known = checksum if url == SOURCE_URL else None
            pooch.retrieve(
                f"{url}{name}.gz", known, f"{name}.gz", folder, progressbar=sys.stderr.isatty()
            )


def read_idx(path: Path, rank: int) -> np.ndarray:
    """The array of bytes in an IDX file, gzipped or not."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        try:
            if file.peek().startswith(_GZIP_MAGIC):
                return _parse(gzip.GzipFile(fileobj=file), rank, size * _MOST_INFLATION)
            return _parse(file, rank, size)
        except EOFError as error:
            raise TruncatedFileError(f"{path} is cut short; fetch it again. {error}") from None
        except (ValueError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path} is damaged, or not an IDX file: {error}") from None


def _parse(stream: IO[bytes] | gzip.GzipFile, rank: int, most_bytes: int) -> np.ndarray:
    def read(count: int) -> bytearray:
        # In chunks, so that memory follows what the file holds and not what it claims.
        data = bytearray()
        while len(data) < count:
            chunk = stream.read(min(count - len(data), _CHUNK))
            if not chunk:
                raise EOFError(f"It lacks at least {count - len(data):,} bytes")
            data += chunk
        return data

    (magic,) = struct.unpack(">I", read(4))
    if magic != _OF_BYTES + rank:
        raise ValueError(f"its magic number is {magic}, where {_OF_BYTES + rank} was expected")
    shape = struct.unpack(f">{rank}I", read(4 * rank))
    if math.prod(shape) > most_bytes:
        raise EOFError(f"Its header claims the shape {list(shape)}, which it is too small to hold")
    data = read(math.prod(shape))
    stream.read(1)  # gzip checks its checksum on reaching the end
    return np.frombuffer(data, np.uint8).reshape(shape)


def _find(folder: Path, name: str) -> Path | None:
    # Some unpackers restore the name inside MNIST's archives, which has a dot before "idx".
    paths = (folder / spelling for spelling in (f"{name}.gz", name, name.replace("-idx", ".idx")))
    return next(filter(Path.is_file, paths), None)


def _read_pair(folder: Path, part: str) -> Digits:
    def read(kind: str, rank: int) -> np.ndarray:
        name = f"{part}-{kind}-idx{rank}-ubyte"
        path = _find(folder, name)
        if path is None:
            raise FileNotFoundError(f"{folder} has no file {name} or {name}.gz")
        return read_idx(path, rank)

    images, labels = read("images", 3), read("labels", 1)
    if len(images) != len(labels):
        raise ValueError(f"{folder} has {len(images)} {part} images but {len(labels)} labels")
    return Digits(images, labels)
