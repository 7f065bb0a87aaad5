"""RaggedTensor: a flat tensor, and the places at which it is cut into rows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import DType
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ops.sparsity.tensors import SparseTensor, as_sparse
from numbatf.ops.uneven import rows

__all__ = ["RaggedTensor"]


class _Nested:
    """`values` is flat, or else of the same class."""

    def __init__(self, values: Any, row_splits: Any) -> None:
        self.values, self.row_splits = values, row_splits

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def flat_values(self) -> Any:
        return self.values.flat_values if isinstance(self.values, _Nested) else self.values

    @property
    def nested_row_splits(self) -> tuple[Any, ...]:
        return self.row_splits, *getattr(self.values, "nested_row_splits", ())

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    @classmethod
    def _of(cls, flat_values: Any, nested_row_splits: Sequence[Any]) -> Any:
        for splits in reversed(nested_row_splits):
            flat_values = cls(flat_values, splits)
        return flat_values


class RaggedTensorValue(_Nested):
    """What is fetched from, and may be fed to, a RaggedTensor. Its parts are arrays."""

    @property
    def shape(self) -> tuple[int | None, ...]:
        return len(self.row_splits) - 1, None, *self.values.shape[1:]

    def to_list(self) -> list[Any]:
        """The rows as nested lists."""
        items = self.values.to_list() if self.ragged_rank > 1 else self.values.tolist()
        return [items[start:stop] for start, stop in itertools.pairwise(self.row_splits)]

    def __str__(self) -> str:
        return f"<tf.RaggedTensorValue {self.to_list()}>"

    def __repr__(self) -> str:
        return f"tf.RaggedTensorValue(values={self.values!r}, row_splits={self.row_splits!r})"


def as_ragged_or_dense(value: Any, dtype: Any = None) -> Any:
    """A RaggedTensor if `value` is ragged, and otherwise a Tensor."""
    if isinstance(value, RaggedTensor):
        return value
    if isinstance(value, RaggedTensorValue):
        splits = rows.index_vector(value.row_splits, "row_splits")
        return RaggedTensor(as_ragged_or_dense(value.values, dtype), splits)
    return ops.convert_to_tensor(value, dtype, "values")


def _count(values: Any, dtype: DType) -> Tensor:
    if isinstance(values, RaggedTensor):
        return values.nrows(dtype)
    sizes.with_rank_at_least(values.sizes, 1, "values")
    return ops.shape(values, out_type=dtype)[0]


class RaggedTensor(_Nested):
    """Row i is `values[row_splits[i]:row_splits[i + 1]]`. The `from_` methods make one.

    Ops take its `values` or `flat_values`, or what `to_tensor` and `to_sparse` give.
    """

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        with ops.name_scope(name, "RaggedFromRowSplits"):
            values, splits = as_ragged_or_dense(values), rows.index_vector(row_splits, "row_splits")
            count = _count(values, splits.dtype)
            if validate:
                rising = ops.reduce_all(splits[1:] >= splits[:-1])
                holds = rising & ops.equal(splits[0], 0) & ops.equal(splits[-1], count)
                rule = "row_splits must rise from 0 to the number of values:"
                splits = rows.checked(splits, holds, rule)
            return cls(values, splits)

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        splits = rows.splits_of(rows.index_vector(row_lengths, "row_lengths"))
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_row_starts(
        cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        values, starts = as_ragged_or_dense(values), rows.index_vector(row_starts, "row_starts")
        splits = ops.concat([starts, [_count(values, starts.dtype)]], 0)
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_row_limits(
        cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        splits = ops.concat([[0], rows.index_vector(row_limits, "row_limits")], 0)
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_value_rowids(
        cls,
        values: Any,
        value_rowids: Any,
        nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> RaggedTensor:
        ids = rows.index_vector(value_rowids, "value_rowids")
        if validate:
            ids = rows.checked(ids, ids[1:] >= ids[:-1], "value_rowids must not fall:")
        splits = rows.segment_ids_to_row_splits(ids, nrows)
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_nested_row_splits(
        cls,
        flat_values: Any,
        nested_row_splits: Any,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """The splits go from the outermost axis in."""
        for splits in reversed(nested_row_splits):
            flat_values = cls.from_row_splits(flat_values, splits, name, validate)
        return flat_values

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> RaggedTensor:
        """A dense tensor's rows: whole, cut to `lengths`, or without their trailing `padding`."""
        if lengths is not None and padding is not None:
            raise ValueError("Specify lengths or padding, but not both")
        if ragged_rank < 1 or (lengths is not None and ragged_rank > 1):
            raise ValueError("ragged_rank must be 1 or more, and 1 where lengths are given")
        with ops.name_scope(name, "RaggedFromTensor", [tensor]):
            x = ops.convert_to_tensor(tensor, name="tensor")
            sizes.with_rank_at_least(x.sizes, ragged_rank + 1, "tensor")
            shape = ops.shape(x, out_type=row_splits_dtype)
            height, width = shape[0], shape[1]
            if ragged_rank > 1 or (lengths is None and padding is None):
                values: Any = ops.reshape(x, ops.concat([[height * width], shape[2:]], 0))
                values.set_shape(TensorShape([None]).concatenate(x.shape[2:]))
                if ragged_rank > 1:
                    values = cls.from_tensor(
                        values, None, padding, ragged_rank - 1, None, row_splits_dtype
                    )
                splits = ops.range(height + 1, dtype=shape.dtype) * width
            else:
                if padding is not None:
                    inner = ops.range(2, ops.rank(x))
                    used = ops.cast(ops.reduce_any(ops.not_equal(x, padding), inner), shape.dtype)
                    lengths = ops.reduce_max(used * ops.range(1, width + 1, dtype=shape.dtype), 1)
                lengths = ops.clip_by_value(ops.cast(lengths, shape.dtype), 0, width)
                kept = ops.sequence_mask(lengths, width)
                kept.set_shape([None, None])
                values, splits = ops.boolean_mask(x, kept), rows.splits_of(lengths)
            splits.set_shape([x.shape[0] + 1])
            return cls(values, splits)

    @classmethod
    def from_sparse(
        cls, st_input: Any, name: str | None = None, row_splits_dtype: Any = dtypes.int64
    ) -> RaggedTensor:
        """The rows of a sparse matrix, each of which starts at column 0 and has no gaps."""
        x = as_sparse(st_input)
        with ops.name_scope(name, "RaggedFromSparse", x._components()):
            x.shape.assert_has_rank(2)
            ids = ops.cast(x.indices[:, 0], row_splits_dtype)
            ragged = cls.from_value_rowids(x.values, ids, x.dense_shape[0])
            holds = ops.equal(ragged._columns(), x.indices[:, 1])
            rule = "The sparse tensor is not ragged to the right. Its splits are"
            return cls(ragged.values, rows.checked(ragged.row_splits, holds, rule))

    @property
    def shape(self) -> TensorShape:
        return TensorShape([self.row_splits.shape[0] - 1, None]).concatenate(self.values.shape[1:])

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        return ops.size(self.row_splits, name, out_type or self.row_splits.dtype) - 1

    def row_starts(self, name: str | None = None) -> Tensor:
        return ops.identity(self.row_splits[:-1], name)

    def row_limits(self, name: str | None = None) -> Tensor:
        return ops.identity(self.row_splits[1:], name)

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        """The sizes along an axis, which is ragged or the first."""
        axis = axis if axis >= 0 else sizes.axis(axis, len(self.shape))
        if axis > self.ragged_rank:
            raise ValueError(f"Axis {axis} is not ragged in a tensor of shape {self.shape}")
        if axis > 1:
            return self.with_values(self.values.row_lengths(axis - 1, name))
        return ops.subtract(self.row_limits(), self.row_starts(), name) if axis else self.nrows()

    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row that each of the values is in."""
        ids = rows.row_splits_to_segment_ids(self.row_splits, name)
        ids.set_shape(self.values.shape[:1])
        return ids

    def bounding_shape(
        self, axis: Any = None, name: str | None = None, out_type: Any = None
    ) -> Tensor:
        """The shape of the smallest dense tensor that holds this one."""
        with ops.name_scope(name, "RaggedBoundingBox"):
            kind = out_type or self.row_splits.dtype
            widths = [
                ops.cast(ops.maximum(ops.reduce_max(splits[1:] - splits[:-1]), 0), kind)
                for splits in self.nested_row_splits
            ]
            inner = ops.shape(self.flat_values, out_type=kind)[1:]
            shape = ops.concat([[self.nrows(kind), *widths], inner], 0)
            return shape if axis is None else ops.gather(shape, axis)

    def with_values(self, new_values: Any) -> RaggedTensor:
        """Other values, as many as these, cut at the same places."""
        values = as_ragged_or_dense(new_values)
        self.values.shape[:1].assert_is_compatible_with(values.shape[:1])
        return RaggedTensor(values, self.row_splits)

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        is_nested = isinstance(self.values, RaggedTensor)
        return self.with_values(
            self.values.with_flat_values(new_values) if is_nested else new_values
        )

    def to_tensor(self, default_value: Any = None, name: str | None = None) -> Tensor:
        """A dense tensor, whose short rows end in `default_value` or else in zeros."""
        with ops.name_scope(name, "RaggedToTensor"):
            values = self.values
            values = values.to_tensor(default_value) if self.ragged_rank > 1 else values
            default = ops.zeros([], self.dtype) if default_value is None else default_value
            default = ops.convert_to_tensor(default, self.dtype.base_dtype, "default_value")
            filler = ops.broadcast_to(default, ops.concat([[1], ops.shape(values)[1:]], 0))
            width = self.bounding_shape(1)
            places = self.row_starts()[:, None] + ops.range(width, dtype=width.dtype)
            places = ops.where_v2(places < self.row_limits()[:, None], places, self.row_splits[-1])
            dense = ops.gather(ops.concat([values, filler], 0), places)
            dense.set_shape(self.shape)
            return dense

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        with ops.name_scope(name, "RaggedToSparse"):
            level: Any = self
            if self.flat_values.shape.rank not in (1, None):
                inner_rank = self.flat_values.shape.rank - 1
                level = self.with_flat_values(
                    self.from_tensor(self.flat_values, ragged_rank=inner_rank)
                )
            indices = ops.range(self.nrows(dtypes.int64), dtype=dtypes.int64)[:, None]
            while isinstance(level, RaggedTensor):
                outer = ops.gather(indices, level.value_rowids())
                indices, level = ops.concat([outer, level._columns()[:, None]], 1), level.values
            return SparseTensor(indices, level, self.bounding_shape(out_type=dtypes.int64))

    def _columns(self) -> Tensor:
        """Each value's place in its row, as int64."""
        starts = ops.cast(ops.gather(self.row_splits, self.value_rowids()), dtypes.int64)
        return ops.range(ops.size(starts, out_type=dtypes.int64), dtype=dtypes.int64) - starts

    def __getitem__(self, key: Any) -> Any:
        """One row, or a run of rows."""
        if isinstance(key, tuple) or (isinstance(key, slice) and key.step is not None):
            raise NotImplementedError("A RaggedTensor takes one index, or a slice with no step")
        starts, limits = self.row_starts()[key], self.row_limits()[key]
        if not isinstance(key, slice):
            return self.values[starts:limits]
        splits = rows.splits_of(limits - starts)
        first = ops.concat([starts, [0]], 0)[0]
        return RaggedTensor(self.values[first : first + splits[-1]], splits)

    def __iter__(self) -> Any:
        raise TypeError("A RaggedTensor of a graph is not iterable; run it, and use to_list()")

    def _components(self) -> list[Tensor]:
        return [self.flat_values, *self.nested_row_splits]

    def _fetched(self, arrays: Sequence[Any]) -> RaggedTensorValue:
        return RaggedTensorValue._of(arrays[0], arrays[1:])

    def _fed(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, RaggedTensorValue):
            raise TypeError(f"A RaggedTensor is fed a RaggedTensorValue, not {type(value)}")
        return [value.flat_values, *value.nested_row_splits]

    def __repr__(self) -> str:
        return f"tf.RaggedTensor(values={self.values}, row_splits={self.row_splits})"
