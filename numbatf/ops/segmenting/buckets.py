"""Numbers sorted into buckets."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes


def bucketize(input_tensor: Any, boundaries: Sequence[float], name: str | None = None) -> Any:
    """For each element, how many of the sorted boundaries are at or below it."""
    if list(boundaries) != sorted(boundaries):
        raise ValueError(f"boundaries must be sorted, but are {boundaries}")
    with ops.name_scope(name, "Bucketize", [input_tensor]) as scope:
        values = ops.convert_to_tensor(input_tensor)
        values = values if values.dtype.is_floating else ops.cast(values, dtypes.float64)
        edges = ops.cast(ops.constant(list(boundaries), dtypes.float32), values.dtype.base_dtype)
        found = ops.searchsorted([edges], ops.reshape(values, [1, -1]), "right")
        return ops.reshape(found, ops.shape(values), scope)
