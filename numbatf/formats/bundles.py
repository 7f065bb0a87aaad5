"""The tensor bundle: TensorFlow's checkpoint format V2.

PREFIX.index is a table that gives each tensor's type, shape, checksum and place. The elements lie
raw in the files PREFIX.data-00000-of-00001 and so on, whose names follow from how many there are.
"""

import functools
import glob
import itertools
import math
import os
import shutil
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from numbatf.formats import messages, slices, tables, tensors
from numbatf.formats.records import masked_crc, read_checked
from numbatf.formats.slices import Piece, Region, Sizes
from numbatf.graph import dtypes, errors
from numbatf.graph.dtypes import DType
from numbatf.support import disk

_CHECKSUM = struct.Struct("<I")
_BUFFER_SIZE = 1 << 16


def index_path(prefix: str) -> str:
    return f"{prefix}.index"


def data_path(prefix: str, shard: int, count: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{count:05}"


def data_paths(prefix: str) -> list[str]:
    """The data files that lie at `prefix`, whether or not its index needs them."""
    number = "[0-9]" * 5
    return glob.glob(f"{glob.escape(prefix)}.data-{number}-of-{number}")


def write(prefix: str, pieces: Iterable[Piece]) -> None:
    """Saves a bundle. At every moment `prefix` is a whole checkpoint: the old one or the new.

    Two files cannot be replaced at once. But an index names its data file by the count of shards,
    so the new data first goes in under a count that the old index does not use.
    """
    path = data_path(prefix, 0, 1)
    with disk.draft_of(path) as draft:
        with open(draft, "xb") as file:
            entries = _write_data(file, pieces)
        if os.path.exists(path) and _shard_count(prefix) == 1:
            interim = data_path(prefix, 0, 2)
            os.replace(draft, interim)
            _write_index(prefix, entries, 2)
            try:
                os.link(interim, draft)
            except OSError:  # a file system without hard links
                os.remove(path)
                shutil.copyfile(interim, draft)
        os.replace(draft, path)
        _write_index(prefix, entries, 1)
        for unused in data_paths(prefix):
            if not unused.endswith(data_path("", 0, 1)):
                os.remove(unused)


def _shard_count(prefix: str) -> int:
    """How many data files the index at `prefix` counts, or 0 if there is no sound one."""
    with suppress(errors.DataLossError, errors.NotFoundError), slices.reading(index_path(prefix)):
        return int(_header(tables.Table(index_path(prefix))).num_shards)
    return 0


def _header(table: tables.Table) -> Any:
    value = table.get(b"")
    if value is None:
        raise ValueError("it has no header")
    return messages.BundleHeaderProto.FromString(value)


def _write_index(prefix: str, entries: dict[bytes, Any], count: int) -> None:
    header = messages.BundleHeaderProto(num_shards=count, version={"producer": slices.VERSION})
    rows = {b"": header, **entries}
    with disk.replacing(index_path(prefix)) as file:
        tables.write(file, ((key, rows[key].SerializeToString()) for key in sorted(rows)))


def _write_data(file: Any, pieces: Iterable[Piece]) -> dict[bytes, Any]:
    """Returns the index's entries. A sliced tensor has one, which lists those of its slices."""
    entries: dict[bytes, Any] = {}

    def entry(piece: Piece, shape: Sizes) -> Any:
        kind = piece.dtype.as_datatype_enum
        return messages.BundleEntryProto(dtype=kind, shape=tensors.shape_proto(shape))

    for piece in pieces:
        key = piece.name.encode()
        if piece.array.shape != piece.shape:
            listing = entries.setdefault(key, entry(piece, piece.shape))
            listing.slices.append(slices.region_proto(piece.region))
            key = slices.key_of(piece.name, piece.region)
        entries[key] = own = entry(piece, piece.array.shape)
        data: bytes | memoryview
        if piece.dtype is dtypes.string:
            data, own.crc32c = _pack_strings(piece.array.reshape(-1).tolist())
        else:
            data = np.ascontiguousarray(piece.array).reshape(-1).view(np.uint8).data
            own.crc32c = masked_crc(data)
        own.offset, own.size = file.tell(), len(data)
        file.write(data)
    return entries


def _fixed(lengths: Iterable[int]) -> bytes:
    """Strings' lengths, in the form that the checksums cover."""
    return b"".join(length.to_bytes(8 if length >> 32 else 4, "little") for length in lengths)


def _pack_strings(strings: list[bytes]) -> tuple[bytes, int]:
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


@functools.lru_cache(256)  # a model has many tensors of a few shapes
def _whole_entry(dtype: int, shape: bytes) -> slices.Entry:
    entry = slices.entry_from(dtype, messages.TensorShapeProto.FromString(shape), ())
    return entry._replace(regions=(slices.whole(entry.shape),))


class Bundle(slices.Source):
    """Reads a bundle."""

    def __init__(self, prefix: str) -> None:
        super().__init__(prefix)
        with slices.reading(index_path(prefix)):
            table = tables.Table(index_path(prefix))
            header = _header(table)
            slices.check_version(header.version, index_path(prefix))
            if header.endianness != header.LITTLE:
                raise errors.UnimplementedError(None, None, f"{prefix} is big-endian")
            self._count = header.num_shards
            self._rows = {
                key: messages.BundleEntryProto.FromString(value) for key, value in table if key
            }
            for key, row in self._rows.items():
                if key[0]:
                    self.entries[key.decode()] = (
                        slices.entry_from(row.dtype, row.shape, row.slices)
                        if row.slices
                        else _whole_entry(row.dtype, row.shape.SerializeToString())
                    )
            # Bytes that served many tensors would let a small file take any amount of memory.
            places = sorted((row.shard_id, row.offset, row.size) for row in self._rows.values())
            places = [place for place in places if place[2]]
            for (shard, offset, size), later in itertools.pairwise(places):
                if (shard, offset + size) > later[:2]:
                    raise ValueError("two tensors claim the same bytes")

    def saved(self, name: str, region: Region) -> np.ndarray:
        row, shape = self._rows[name.encode()], slices.shape_of(region, self.entries[name].shape)
        if row.slices:
            row = self._rows.get(slices.key_of(name, region))
        if row is None:
            raise ValueError(f"the index does not say where {name} is")
        return self._load(row.shard_id, [(name, row, shape)])[0]

    def read_each(self, names: Sequence[str], regions: Sequence[Region | None]) -> list[np.ndarray]:
        """Whole tensors are read together, as opening a file takes longer than a small one does."""
        shards = defaultdict(list)
        for name, region in zip(names, regions, strict=True):
            (dtype, shape, _), row = self.entry(name), self._rows[name.encode()]
            if region is None and not row.slices and dtype.is_numpy_compatible:
                shards[row.shard_id].append((name, row, shape))
        found: dict[str, np.ndarray] = {}
        with slices.reading(self.path):
            for shard, wanted in shards.items():
                found.update(zip([x[0] for x in wanted], self._load(shard, wanted), strict=True))
        return [
            found.pop(name) if region is None and name in found else self.read(name, region)
            for name, region in zip(names, regions, strict=True)
        ]

    def _load(self, shard: int, wanted: Sequence[tuple[str, Any, Sizes]]) -> list[np.ndarray]:
        """The arrays of some names, rows and shapes, from one data file."""
        if not 0 <= shard < self._count:
            raise ValueError(f"the index does not say where {wanted[0][0]} is")
        path = data_path(self.path, shard, self._count)
        with slices.reading(path), open(path, "rb", buffering=_BUFFER_SIZE) as file:
            length = os.fstat(file.fileno()).st_size
            return [
                _read_array(file, length, name, row, self.entries[name].dtype, shape)
                for name, row, shape in wanted
            ]


def _read_array(
    file: Any, length: int, name: str, row: Any, dtype: DType, shape: Sizes
) -> np.ndarray:
    offset, size, count, is_text = row.offset, row.size, math.prod(shape), dtype is dtypes.string
    if offset < 0 or (size < count if is_text else size != count * dtype.size):
        raise ValueError(
            f"its index gives {name} {size} bytes at {offset}, for {count} of type {dtype.name}"
        )
    if (end := offset + size) > length:
        raise ValueError(f"it is cut short: it has {length} bytes, and {name} needs {end}")
    data = np.empty(size, np.uint8)
    file.seek(offset)
    array, checksum = data, read_checked(file, data)
    if checksum is None:
        raise ValueError(f"it was cut short while {name} was being read")
    if is_text:
        array, checksum = _unpack_strings(data.tobytes(), count)
    if checksum != row.crc32c:
        raise ValueError(f"it is corrupt: {name} does not match its checksum")
    if is_text or dtype.is_bool:
        return (array if is_text else data != 0).reshape(shape)
    return np.ndarray(shape, dtype.storage, data)
