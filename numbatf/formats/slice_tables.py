"""TensorFlow's older checkpoint format, V1, in which slim's published models come.

A file is one table. Its first entry lists the tensors and their slices, and each of the others
holds a slice as a TensorProto. A sharded checkpoint is several such files.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from numbatf.formats import messages, slices, tables, tensors
from numbatf.formats.slices import Piece, Region, Sizes
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.support import disk

# A TensorProto's list of floats is a tag, a length and raw bytes, which need no parsing.
_TAGS = {
    dtypes.float32: b"\x2a",
    dtypes.float64: b"\x32",
    dtypes.complex64: b"\x4a",
    dtypes.complex128: b"\x62",
}
_MOST_BYTES = (1 << 31) - (1 << 12)  # in one message


def write(path: str, pieces: Iterable[Piece]) -> None:
    """Saves the pieces in one file, which is replaced all at once."""
    keyed = {slices.key_of(piece.name, piece.region): piece for piece in pieces}
    contents = messages.SavedTensorSlices(meta={"versions": {"producer": slices.VERSION}})
    listed = {}
    for name, dtype, shape, region, _ in keyed.values():
        if name not in listed:
            listed[name] = contents.meta.tensor.add(
                name=name, shape=tensors.shape_proto(shape), type=dtype.as_datatype_enum
            )
        listed[name].slice.append(slices.region_proto(region))

    def rows() -> Iterator[tuple[bytes, bytes]]:
        yield b"", contents.SerializeToString()
        for key, piece in sorted(keyed.items()):
            region = slices.region_proto(piece.region)
            saved = {"name": piece.name, "slice": region, "data": _encode(piece)}
            yield key, messages.SavedTensorSlices(data=saved).SerializeToString()

    with disk.replacing(path) as file:
        tables.write(file, rows())


def _encode(piece: Piece) -> bytes:
    array = piece.array
    if piece.dtype in _TAGS:
        data = _TAGS[piece.dtype] + tables.varint(array.nbytes) + array.tobytes()
    else:
        # Elements that do not fill their shape are listed one by one, as this format needs.
        proto = tensors.encode(array, piece.dtype, (0,))
        proto.ClearField("tensor_shape")
        data = proto.SerializeToString()
    if len(data) > _MOST_BYTES:
        raise ValueError(f"{piece.name} exceeds the 2 GB that format V1 allows. Use V2")
    return data


def _decode(data: bytes, dtype: DType, shape: Sizes) -> np.ndarray:
    count = math.prod(shape)
    start = _TAGS.get(dtype, b"") + tables.varint(count * dtype.size)
    if dtype in _TAGS and data.startswith(start) and len(data) == len(start) + count * dtype.size:
        return np.frombuffer(data, dtype.storage, count, len(start)).reshape(shape).copy()
    proto = messages.TensorProto.FromString(data)
    held = sum(len(value) for field, value in proto.ListFields() if field.name.endswith("_val"))
    if held != count * (2 if dtype.is_complex else 1):
        raise ValueError(f"a slice of shape {list(shape)} has {held} numbers")
    proto.dtype = dtype.as_datatype_enum
    proto.tensor_shape.CopyFrom(tensors.shape_proto(shape))
    return tensors.decode(proto)[0]


class SliceTables(slices.Source):
    """Reads the files `paths`, which together are the checkpoint `name`."""

    def __init__(self, name: str, paths: Sequence[str]) -> None:
        super().__init__(name)
        self._homes: dict[tuple[str, Region], tables.Table] = {}
        for path in paths:
            with slices.reading(path):
                table = tables.Table(path)
                meta = messages.SavedTensorSlices.FromString(table.get(b"") or b"").meta
                if not meta.ByteSize():
                    raise ValueError("it does not list its tensors")
                slices.check_version(meta.versions, path)
                for tensor in meta.tensor:
                    self._add(tensor, table)

    def _add(self, tensor: Any, table: tables.Table) -> None:
        entry = slices.entry_from(tensor.type, tensor.shape, tensor.slice)
        known = self.entries.get(tensor.name, entry._replace(regions=[]))
        if known[:2] != entry[:2]:
            raise ValueError(f"another shard gives {tensor.name} another type or shape")
        self._homes.update(((tensor.name, region), table) for region in entry.regions)
        self.entries[tensor.name] = entry._replace(regions=[*known.regions, *entry.regions])

    def saved(self, name: str, region: Region) -> np.ndarray:
        (dtype, shape, _), table = self.entries[name], self._homes[name, region]
        with slices.reading(table.path):
            value = table.get(slices.key_of(name, region))
            if value is None:
                raise ValueError(f"it lists {name}, but does not hold it")
            data = messages.SavedTensorSlices.FromString(value).data.data
            return _decode(data, dtype, slices.shape_of(region, shape))
