"""What the two kinds of checkpoint share: a tensor is saved whole, or as slices of it."""

import abc
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from numbatf.formats import messages
from numbatf.graph import dtypes, errors
from numbatf.graph.dtypes import DType
from numbatf.support.disk import os_errors

Sizes = tuple[int, ...]
Region = tuple[tuple[int, int], ...]
"""A start and a length for each axis."""
ALL = 0, -1
"""The whole of an axis, in a region."""
VERSION = 1  # of both formats


class Piece(NamedTuple):
    """A region of the tensor `name`, which has the shape `shape`, to be saved."""

    name: str
    dtype: DType
    shape: Sizes
    region: Region
    array: np.ndarray


class Entry(NamedTuple):
    """A tensor in a checkpoint, and the regions that it was saved as."""

    dtype: DType
    shape: Sizes
    regions: Sequence[Region]


def whole(shape: Sizes) -> Region:
    """The region that is all of a tensor."""
    return (ALL,) * len(shape)


def spans(region: Region, shape: Sizes) -> list[range]:
    """The positions that a region covers on each axis. It must lie within `shape`."""
    found = [
        range(size) if (start, length) == ALL else range(start, start + length)
        for (start, length), size in zip(region, shape, strict=False)
    ]
    if len(region) != len(shape) or not all(
        0 <= span.start <= span.stop <= size for span, size in zip(found, shape, strict=True)
    ):
        raise ValueError(f"the slice {list(region)} does not lie within the shape {list(shape)}")
    return found


def shape_of(region: Region, shape: Sizes) -> Sizes:
    """The shape of a region of a tensor of `shape`."""
    return tuple(map(len, spans(region, shape)))


def parse_spec(spec: str) -> tuple[Sizes, Region]:
    """The whole shape and the region in a text such as "4 3 0,2:-"."""
    if not re.fullmatch(r"(\d{1,18} )+(-|\d+,\d+)(:(-|\d+,\d+))*", spec):
        raise ValueError(f"{spec!r} is not a shape and a slice, as '4 3 0,2:-' is")
    *shape, last = spec.split()
    pairs = [part.partition(",") for part in last.split(":")]
    region = tuple((int(start), int(length)) if length else ALL for start, _, length in pairs)
    return tuple(map(int, shape)), region


def region_proto(region: Region) -> Any:
    """A TensorSliceProto."""
    extents = [{} if item == ALL else {"start": item[0], "length": item[1]} for item in region]
    return messages.TensorSliceProto(extent=extents)


def entry_from(dtype: int, shape: Any, slices: Iterable[Any]) -> Entry:
    """An entry, from the fields of a file's message."""
    sizes = tuple(dim.size for dim in shape.dim)
    if shape.unknown_rank or min(sizes, default=0) < 0:
        raise ValueError("a tensor's shape is not known")
    try:
        kind = dtypes.as_dtype(dtype).base_dtype
    except TypeError as error:
        raise ValueError(str(error)) from None
    regions = [
        tuple((item.start, item.length) if item.HasField("length") else ALL for item in one.extent)
        for one in slices
    ]
    return Entry(kind, sizes, regions)


def key_of(name: str, region: Region) -> bytes:
    """A slice's key in a table, in a code that sorts as the name and the numbers do."""
    escapes = {b"\x00": b"\x00\xff", b"\xff": b"\xff\x00"}
    text = re.sub(b"[\x00\xff]", lambda found: escapes[found[0]], name.encode())
    rank = len(region).to_bytes((len(region).bit_length() + 7) // 8, "big")
    numbers = b"".join(_ordered(number) for pair in region for number in pair)
    return b"\x00" + text + b"\x00\x01" + bytes([len(rank)]) + rank + numbers


def _ordered(number: int) -> bytes:
    """Two's complement in as few bytes as will do, with one leading bit flipped for each."""
    size = max(number, ~number).bit_length() // 7 + 1
    marks = ((1 << size) - 1) << 7 * size
    return (number % (1 << 8 * size) ^ marks).to_bytes(size, "big")


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Turns a failure to make sense of the file `path` into DataLossError."""
    from google.protobuf.message import DecodeError

    try:
        with os_errors(path):
            yield
    except (ValueError, DecodeError) as error:
        raise errors.DataLossError(None, None, f"Cannot read {path}: {error}") from None


def check_version(version: Any, path: str) -> None:
    """Refuses a file whose VersionDef shuts us out."""
    if version.min_consumer > VERSION or VERSION in version.bad_consumers:
        message = f"{path} has version {version.producer} of the format; numbatf reads {VERSION}"
        raise errors.UnimplementedError(None, None, message)


class Source(abc.ABC):
    """A checkpoint that is open for reading. It holds no file open."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.entries: dict[str, Entry] = {}

    @abc.abstractmethod
    def saved(self, name: str, region: Region) -> np.ndarray:
        """A new array of one of an entry's own regions."""

    def entry(self, name: str) -> Entry:
        """The entry of this name, or else NotFoundError."""
        if name not in self.entries:
            import difflib

            near = difflib.get_close_matches(name, self.entries, 3)
            hint = f" The nearest names are {', '.join(near)}." if near else ""
            raise errors.NotFoundError(
                None,
                None,
                f"Key {name} not found in checkpoint {self.path}.{hint} "
                "tf.train.list_variables tells what it holds.",
            )
        return self.entries[name]

    def read_each(self, names: Sequence[str], regions: Sequence[Region | None]) -> list[np.ndarray]:
        """`read` of many tensors."""
        return list(map(self.read, names, regions))

    def read(self, name: str, region: Region | None = None) -> np.ndarray:
        """A new array of a tensor or of any region of it, however it was sliced when saved."""
        dtype, shape, regions = self.entry(name)
        if not dtype.is_numpy_compatible:
            message = f"{name} in {self.path} has the type {dtype.name}, which numbatf cannot read"
            raise errors.UnimplementedError(None, None, message)
        wanted = spans(whole(shape) if region is None else region, shape)
        with reading(self.path):
            if len(set(regions)) < len(regions):
                raise ValueError(f"a slice of {name} is there twice")
            parts = []
            for saved in regions:
                held = spans(saved, shape)
                if held == wanted:
                    return self.saved(name, saved)
                shared = [
                    range(max(a.start, b.start), min(a.stop, b.stop))
                    for a, b in zip(held, wanted, strict=True)
                ]
                if all(shared):
                    part = self.saved(name, saved)[_within(shared, held)]
                    parts.append((_within(shared, wanted), part))
            return _joined(name, dtype, tuple(map(len, wanted)), parts)


def _within(inner: Sequence[range], outer: Sequence[range]) -> tuple[slice, ...]:
    return tuple(
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True)
    )


def _joined(name: str, dtype: DType, shape: Sizes, parts: list[Any]) -> np.ndarray:
    """The parts have been read, so the file has earned the memory that the whole takes."""
    if sum(part.size for _, part in parts) == math.prod(shape):
        array, filled = np.empty(shape, dtype.storage), np.zeros(shape, bool)
        for place, part in parts:
            array[place], filled[place] = part, True
        if filled.all():
            return array
    message = f"The checkpoint's slices of {name} leave out some of what is needed, or overlap"
    raise errors.InvalidArgumentError(None, None, message)
