"""IDX files of bytes, in which MNIST and its kin are kept."""

import gzip
import math
import os
import struct
import zlib
from pathlib import Path
from typing import IO

import numpy as np

_GZIP_MAGIC = b"\x1f\x8b"
_MOST_INFLATION = 1032  # the best that deflate can do
_OF_BYTES = 0x800  # an IDX file's magic number, less its rank
_CHUNK = 1 << 24


class TruncatedFileError(ValueError, EOFError):
    """A file ends early. TensorFlow raises one of these classes or the other, by where it ends."""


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
