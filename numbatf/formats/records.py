"""The framing of TFRecord and event files, and the checksum that checkpoints share with it.

A record is its length (8 bytes), a checksum of that, the data, and a checksum of the data.
"""

import functools
import itertools
import struct
from collections.abc import Iterator, Sequence
from typing import IO, Any

import google_crc32c
import numpy as np

from numbatf.graph import errors

_LENGTH, _CHECKSUM = struct.Struct("<Q"), struct.Struct("<I")
_HEADER = _LENGTH.size + _CHECKSUM.size
_PIECE = 1 << 20  # bytes, which are still in cache when they are checked
_IN_PLACE, _extend = (bytes, np.ndarray), google_crc32c.extend


def masked_crc(data: Any) -> int:
    """The CRC-32C of a vector of bytes, rotated and offset, as TensorFlow's files store it."""
    # The library refuses most buffers, but reads bytes and NumPy's arrays in place.
    return _masked(_extend(0, data if type(data) in _IN_PLACE else np.frombuffer(data, np.uint8)))


def masked_crcs(vectors: Sequence[np.ndarray]) -> list[int]:
    """The `masked_crc` of each of many vectors of bytes."""
    crcs = np.fromiter(map(_extend, itertools.repeat(0), vectors), np.int64, len(vectors))
    return _masked(crcs).tolist()


def read_checked(file: Any, data: np.ndarray, is_needed: bool = True) -> int | None:
    """Fills an array of bytes. Returns its `masked_crc` if needed, or None if the file ends."""
    crc = start = 0
    while start < len(data):
        if not (count := file.readinto(data[start : start + _PIECE].data)):
            return None
        if is_needed:
            crc = _extend(crc, data[start : start + count])
        start += count
    return _masked(crc)


def write_checked(file: Any, data: np.ndarray) -> int:
    """Writes an array of bytes, and returns its `masked_crc`."""
    crc = 0
    for start in range(0, len(data), _PIECE):
        # A copy, or a variable that is being trained would not match its checksum.
        piece = data[start : start + _PIECE].copy()
        file.write(piece.data)
        crc = _extend(crc, piece)
    return _masked(crc)


def _masked(crc: Any) -> Any:
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def frame(data: bytes) -> bytes:
    """`data` as one record."""
    length = _LENGTH.pack(len(data))
    return b"".join(
        (length, _CHECKSUM.pack(masked_crc(length)), data, _CHECKSUM.pack(masked_crc(data)))
    )


def read(file: IO[bytes], name: str) -> Iterator[bytes]:
    """The data of each record in a file. Damage raises DataLossError, with `name` and the place."""
    at = 0

    def checked(data: bytes, checksum: bytes) -> bytes:
        if len(checksum) < _CHECKSUM.size:
            raise errors.DataLossError(None, None, f"truncated record at {at} of {name}")
        if checksum != _CHECKSUM.pack(masked_crc(data)):
            hint = "" if at else ". It may be compressed, or not a file of records"
            raise errors.DataLossError(None, None, f"corrupted record at {at} of {name}{hint}")
        return data

    @functools.lru_cache(maxsize=4096)
    def length_in(header: bytes) -> int:
        return _LENGTH.unpack(checked(header[: _LENGTH.size], header[_LENGTH.size :]))[0]

    while header := file.read(_HEADER):
        length = length_in(header)
        data = file.read(length) if length <= _PIECE else _up_to(file, length)
        yield checked(data, file.read(_CHECKSUM.size))
        at += _HEADER + length + _CHECKSUM.size


def _up_to(file: IO[bytes], length: int) -> bytes:
    """Takes memory only for the bytes that are there, whatever length the file claims."""
    pieces = []
    while length and (piece := file.read(min(length, _PIECE))):
        pieces.append(piece)
        length -= len(piece)
    return b"".join(pieces)
