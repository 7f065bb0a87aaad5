"""The data file of a tensor bundle. Damage raises ValueError, which the caller explains."""

import itertools
import math
import operator
import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from numbatf.formats import tables
from numbatf.formats.records import masked_crc, masked_crcs, read_checked
from numbatf.formats.slices import Sizes
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf_kernels import memory, threads

Place = tuple[int, int, int, int]
"""A tensor's shard, offset, size and checksum."""
Wanted = tuple[Place, str, DType, Sizes]

_CHECKSUM, _BYTE = struct.Struct("<I"), np.dtype(np.uint8)
_RUN_BYTES = 1 << 18  # smaller tensors that lie side by side are read as one
_THREAD_BYTES, _MOST_THREADS = 1 << 22, 8


def _fixed(lengths: Iterable[int]) -> bytes:
    """Strings' lengths, in the form that the checksums cover."""
    return b"".join(length.to_bytes(8 if length >> 32 else 4, "little") for length in lengths)


def pack_strings(strings: list[bytes]) -> tuple[bytes, int]:
    """The lengths, a checksum of those, and the strings; and the checksum of the whole."""
    lengths = list(map(len, strings))
    fixed = _fixed(lengths)
    rest = b"".join([_CHECKSUM.pack(masked_crc(fixed)), *strings])
    return b"".join([*map(tables.varint, lengths), rest]), masked_crc(fixed + rest)


def _unpack_strings(data: bytes, count: int) -> tuple[np.ndarray, int]:
    lengths, start = tables.read_varints(data, 0, count)
    ends = list(itertools.accumulate(lengths, initial=start + _CHECKSUM.size))
    if ends[-1] != len(data):
        raise ValueError("the lengths of some strings do not add up")
    strings = np.fromiter((data[a:b] for a, b in itertools.pairwise(ends)), object, count)
    return strings, masked_crc(_fixed(lengths) + data[start:])


def read(path: str, wanted: Sequence[Wanted]) -> dict[str, np.ndarray]:
    """A new array for each tensor, by name. Their places must not overlap."""
    runs = list(_runs(wanted, os.path.getsize(path)))
    total = sum([item[0][2] for item in wanted])
    count = min(total // _THREAD_BYTES, len(runs), threads.available(), _MOST_THREADS)
    pending, found = iter(runs), dict[str, np.ndarray]()

    def work(_: int = 0) -> None:
        with open(path, "rb", buffering=0) as file:
            for run in pending:
                (_, start, _, _), (_, offset, size, _) = run[0][0], run[-1][0]
                data = memory.aligned_empty((offset + size - start,), _BYTE)
                file.seek(start)
                checksum = read_checked(file, data, is_needed=len(run) == 1)
                if checksum is None:
                    raise ValueError(f"it was cut short while {run[0][1]} was being read")
                _cut(run, data, checksum, found)

    if count < 2:
        work()
    else:
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(work, range(count)))
    return found


def _runs(wanted: Sequence[Wanted], length: int) -> Iterator[list[Wanted]]:
    """The tensors that one read serves. In such a run, each is aligned for its type."""
    run: list[Wanted] = []
    start = end = 0
    for item in sorted(wanted, key=operator.itemgetter(0)):
        (_, offset, size, _), name, dtype, shape = item
        count, width = math.prod(shape), 1 if dtype is dtypes.string else dtype.storage.itemsize
        if offset < 0 or (size < count if dtype is dtypes.string else size != count * width):
            raise ValueError(
                f"its index gives {name} {size} bytes at {offset}, for {count} of type {dtype.name}"
            )
        if offset + size > length:
            raise ValueError(
                f"it is cut short: it has {length} bytes, and {name} needs {offset + size}"
            )
        if run and (
            offset != end or offset + size - start > _RUN_BYTES or (offset - start) % width
        ):
            yield run
            run = []
        start, end = start if run else offset, offset + size
        run.append(item)
    if run:
        yield run


def _cut(run: Sequence[Wanted], data: np.ndarray, whole: int, found: dict[str, np.ndarray]) -> None:
    """Adds the tensors in the bytes of a run. If there is just one, its checksum is `whole`."""
    start = run[0][0][1]
    parts = [data[place[1] - start : place[1] - start + place[2]] for place, _, _, _ in run]
    checksums = [whole] if len(run) == 1 else masked_crcs(parts)
    for (place, name, dtype, shape), own, checksum in zip(run, parts, checksums, strict=True):
        if dtype is dtypes.string:
            strings, checksum = _unpack_strings(own.tobytes(), math.prod(shape))
            found[name] = strings.reshape(shape)
        elif dtype is dtypes.bool:
            found[name] = (own != 0).reshape(shape)
        else:
            found[name] = np.ndarray(shape, dtype.storage, own)
        if checksum != place[3]:
            raise ValueError(f"it is corrupt: {name} does not match its checksum")
