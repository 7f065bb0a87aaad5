"""Bags of ids, which are what a categorical column makes of each example.

A bag is a row of a SparseTensor or, for a dense feature, of a dense tensor with ABSENT in its gaps.
The dense form has shapes that do not depend on the data, so that it compiles with the model.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.layers.specs import sizes_of
from numbatf.ops.neural.embeddings import embedding_lookup, safe_embedding_lookup_sparse
from numbatf.ops.text.crossing import cross_hashed

ABSENT = -(2**62)


def is_sparse(tensor: Any) -> bool:
    """Whether this is a SparseTensor."""
    return isinstance(tensor, ops.SparseTensor)


def with_rank(tensor: Any, rank: int) -> Any:
    """The tensor with one more axis, or with its last axes merged, to make this rank."""
    found = tensor.dense_shape.shape.as_list()[0] if is_sparse(tensor) else tensor.shape.ndims
    if found == rank or (found is None and is_sparse(tensor)):
        return tensor
    if found is None or found < rank - 1:
        raise ValueError(f"A feature must have a known rank of {rank - 1} or more: {tensor.shape}")
    if is_sparse(tensor):
        kept, merged = tensor.dense_shape[: rank - 1], tensor.dense_shape[rank - 1 :]
        return ops.sparse_reshape(tensor, ops.concat([kept, [ops.reduce_prod(merged)]], 0))
    sizes = sizes_of(tensor)
    return ops.reshape(tensor, [*sizes[: rank - 1], math.prod(sizes[rank - 1 :])])


def sparse_without(tensor: Any, blank: Any) -> Any:
    """A SparseTensor of the elements that differ from `blank`."""
    tensor = ops.convert_to_tensor(tensor)
    indices = ops.where(ops.not_equal(tensor, ops.constant(blank, tensor.dtype)))
    shape = ops.shape(tensor, out_type=dtypes.int64)
    return ops.SparseTensor(indices, ops.gather_nd(tensor, indices), shape)


def as_sparse(tensor: Any, blank: Any = ABSENT) -> Any:
    """Bags, or with a `blank` of 0 their weights, in the sparse form."""
    return tensor if tensor is None or is_sparse(tensor) else sparse_without(tensor, blank)


def as_text(values: Any) -> Any:
    """Strings as they are, and integers in decimal, which is how they are hashed."""
    return values if values.dtype is dtypes.string else ops.as_string(values)


def numbered(feature: Any, number: Callable[[Any], Any]) -> Any:
    """Bags of `number(values)`. In a dense feature, "" and -1 stand for no value."""
    if not is_sparse(feature) and feature.shape.ndims is None:
        feature = sparse_without(feature, "" if feature.dtype is dtypes.string else -1)
    if is_sparse(feature):
        return ops.SparseTensor(feature.indices, number(feature.values), feature.dense_shape)
    is_text = feature.dtype is dtypes.string
    present = ops.not_equal(feature, ops.constant("" if is_text else -1, feature.dtype))
    values = feature if is_text else ops.where_v2(present, feature, ops.zeros_like(feature))
    return _kept(present, number(values))


def _kept(present: Any, ids: Any) -> Any:
    return ops.where_v2(present, ops.to_int64(ids), ops.constant(ABSENT, dtypes.int64))


def of_buckets(buckets: Any, width: int, count: int) -> Any:
    """Bags of `width` buckets each, where every position has `count` ids of its own."""
    return ops.to_int64(ops.reshape(buckets, [-1, width]) + ops.range(0, width * count, count))


def weighted(ids: Any, weights: Any) -> tuple[Any, Any]:
    """Bags and their weights as floats, both in one form."""
    if is_sparse(ids) or is_sparse(weights):
        ids, weights = as_sparse(ids), as_sparse(weights, 0)
    return ids, ops.cast(weights, dtypes.float32)


def crossed(factors: Sequence[tuple[Any, bool]], size: int, key: int | None) -> Any:
    """Bags of hashed combinations. Each factor comes with whether it is bags or a raw feature."""
    if any(is_sparse(x) or x.shape.ndims != 2 or x.shape.as_list()[1] is None for x, _ in factors):
        return cross_hashed([as_sparse(x) if is_bags else x for x, is_bags in factors], size, key)
    # The op hashes its sparse inputs first, and bags count as those.
    ordered = sorted(factors, key=lambda factor: not factor[1])
    present, width = ops.ones_like(ordered[0][0][:, :1], dtypes.bool), 1
    for x, is_bags in ordered:
        own = ops.not_equal(x, ABSENT) if is_bags else ops.ones_like(x, dtypes.bool)
        width *= x.shape.as_list()[1]
        present = ops.reshape(present[:, :, None] & own[:, None, :], [-1, width])
    hashes = cross_hashed([x for x, _ in ordered], size, key).values
    ids = _kept(present, ops.reshape(hashes, ops.shape(present)))
    ids.set_shape([None, width])
    return ids


def _ranked(ids: Any, weights: Any, rank: int) -> tuple[Any, Any]:
    return with_rank(ids, rank), None if weights is None else with_rank(weights, rank)


def counted(ids: Any, weights: Any, size: int, rank: int) -> Any:
    """Each id's count in each bag, or the sum of its weights. Ids out of range are left out."""
    ids, weights = _ranked(ids, weights, rank)
    if not is_sparse(ids):
        marks = ops.one_hot(ids, size)
        return ops.reduce_sum(marks if weights is None else marks * weights[..., None], -2)
    values = ops.to_int64(ids.values)
    amounts = ops.to_float((values >= 0) & (values < size))
    amounts = amounts if weights is None else amounts * weights.values
    places = [ids.indices[:, :-1], ops.clip_by_value(values, 0, size - 1)[:, None]]
    shape = ops.concat([ids.dense_shape[:-1], [size]], 0)
    counts = ops.scatter_nd(ops.concat(places, 1), amounts, shape)
    counts.set_shape([None] * (rank - 1) + [size])
    return counts


def embedded(
    table: Any, ids: Any, weights: Any, combiner: str | None, rank: int = 2, max_norm: Any = None
) -> Any:
    """The weighted "sum", "mean" or "sqrtn" of each bag's rows. Negative ids are left out."""
    combiner = combiner or "mean"
    if combiner not in ("sum", "mean", "sqrtn"):
        raise ValueError(f"combiner must be one of 'mean', 'sqrtn' or 'sum', not {combiner!r}")
    ids, weights = _ranked(ids, weights, rank)
    if is_sparse(ids):
        found = safe_embedding_lookup_sparse(table, ids, weights, combiner, max_norm=max_norm)
        found.set_shape([None] * (rank - 1) + table.shape.as_list()[1:])
        return found
    amounts = ops.to_float(ids >= 0)
    if weights is not None:
        amounts *= weights if combiner == "sum" else ops.maximum(weights, 0.0)
    if combiner != "sum":
        size = ops.reduce_sum(amounts if combiner == "mean" else amounts * amounts, -1, True)
        size = ops.where_v2(size > 0, size, 1.0)
        amounts /= size if combiner == "mean" else ops.sqrt(size)
    # A gap reads a row that its bag reads anyway: some optimizers change every row that is read.
    filler = ops.maximum(ops.reduce_max(ids, -1, True), 0)
    rows = embedding_lookup(table, ops.where_v2(ids >= 0, ids, filler), "div", max_norm=max_norm)
    return ops.reduce_sum(rows * ops.cast(amounts, rows.dtype)[..., None], -2)


def lengths(tensor: Any, width: int = 1) -> Any:
    """How many steps of `width` values each example of a SparseTensor has."""
    ends = ops.unsorted_segment_max(
        tensor.indices[:, 1] + 1, tensor.indices[:, 0], tensor.dense_shape[0]
    )
    return (ops.maximum(ends, 0) + (width - 1)) // width
