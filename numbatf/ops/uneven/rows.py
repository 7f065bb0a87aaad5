"""Ways to say where each row of a flat list ends. Row i is `splits[i]:splits[i + 1]`."""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import INDICES, REALS, DType
from numbatf.graph.record import Op
from numbatf.graph.tensor import Tensor


def index_vector(value: Any, name: str) -> Tensor:
    """A vector of int64, unless it already is of int32."""
    vector = ops.convert_to_tensor(value, name=name, dtype_hint=dtypes.int64)
    if vector.dtype.base_dtype not in dtypes.INDICES:
        raise ValueError(f"{name} must be int32 or int64, not {vector.dtype.name}")
    sizes.with_rank(vector.sizes, 1, name)
    return vector


def splits_of(lengths: Tensor) -> Tensor:
    return ops.concat([[0], ops.cumsum(lengths)], 0)


RANGES = Op(
    "RaggedRange",
    "starts: T, limits: T, deltas: T -> Tsplits, T",
    attrs={"Tsplits": dtypes.int64},
    T=REALS,
    Tsplits=INDICES,
).no_gradient()


@RANGES.shape
def _(*bounds: sizes.Shape) -> list[sizes.Shape]:
    count: sizes.Size = 1 if all(shape == () for shape in bounds) else None
    for shape in filter(None, bounds):
        (size,) = sizes.with_rank(shape, 1, "starts, limits and deltas")
        count = sizes.merge_size(count, size, "The lengths of starts, limits and deltas")
    return [(None if count is None else count + 1,), (None,)]


@RANGES.host
def _(*bounds: np.ndarray, Tsplits: DType) -> list[np.ndarray]:
    starts, limits, deltas = np.broadcast_arrays(*map(np.atleast_1d, bounds))
    if not deltas.all():
        raise ValueError("Requires delta != 0")
    lengths = np.maximum(-((starts - limits) // deltas), 0).astype(np.int64)
    splits = np.concatenate([[0], np.cumsum(lengths)])
    steps = np.arange(splits[-1]) - np.repeat(splits[:-1], lengths)
    values = np.repeat(starts, lengths) + steps * np.repeat(deltas, lengths)
    return [splits.astype(Tsplits.storage), values.astype(starts.dtype)]


def row_splits_to_segment_ids(splits: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    """The row that each value is in."""
    with ops.name_scope(name, "RaggedSplitsToSegmentIds", [splits]):
        splits = index_vector(splits, "splits")
        if splits.sizes == (0,):
            raise ValueError("Invalid row_splits: []")
        places = ops.range(splits[-1], dtype=splits.dtype)
        return ops.searchsorted(splits[1:], places, "right", out_type or splits.dtype)


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: Any = None, name: str | None = None
) -> Tensor:
    """The splits that put each value in its row. The ids must not fall."""
    with ops.name_scope(name, "SegmentIdsToRaggedSplits", [segment_ids]):
        ids = index_vector(segment_ids, "segment_ids")
        if num_segments is None:
            num_segments = ops.concat([[-1], ids], 0)[-1] + 1
        rows = ops.range(ops.cast(num_segments, ids.dtype) + 1, dtype=ids.dtype)
        return ops.searchsorted(ids, rows, "left", out_type or ids.dtype)
