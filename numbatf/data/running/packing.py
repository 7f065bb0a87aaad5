"""A sparse or a ragged tensor as one component: a scalar that holds its arrays.

Datasets then need not know of them. A batch is an array of such scalars, and is joined when it is
unpacked.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf.data.running.items import boxed, owned
from numbatf.graph.dtypes import DType
from numbatf.graph.record import Op

Parts = Sequence[np.ndarray]


class _Box:
    """Not a sequence, so that NumPy takes it as one object."""

    __slots__ = ("parts",)

    def __init__(self, parts: Parts) -> None:
        self.parts = parts


def _sparse_rows(indices: np.ndarray, values: np.ndarray, shape: np.ndarray) -> list[Parts]:
    if not len(shape):
        raise ValueError("A SparseTensor of rank 0 has no rows")
    if len(indices) and not 0 <= indices[:, 0].min() <= indices[:, 0].max() < shape[0]:
        raise ValueError(f"A row of the SparseTensor is not in [0, {shape[0]})")
    order = np.argsort(indices[:, 0], kind="stable")
    bounds = np.searchsorted(indices[order, 0], np.arange(shape[0] + 1)).tolist()
    indices, values = indices[order, 1:], values[order]
    return [(indices[a:b], values[a:b], shape[1:]) for a, b in itertools.pairwise(bounds)]


def _sparse_stack(rows: list[Parts], types: Sequence[DType]) -> Parts:
    indices, values, shapes = zip(*rows, strict=True)
    if len(set(map(len, shapes))) > 1:
        raise ValueError("The SparseTensors of a batch must have the same rank")
    numbers = np.repeat(np.arange(len(rows)), list(map(len, values)))
    shape = np.array([len(rows), *np.max(shapes, 0)], np.int64)
    return np.column_stack([numbers, np.concatenate(indices)]), np.concatenate(values), shape


def _ragged_rows(values: np.ndarray, *nested_splits: np.ndarray) -> list[Parts]:
    def row(start: int, stop: int) -> Parts:
        own = []
        for splits in nested_splits[1:]:
            own.append(splits[start : stop + 1] - splits[start])
            start, stop = splits[start], splits[stop]
        return values[start:stop], *own

    return [row(*pair) for pair in itertools.pairwise(nested_splits[0].tolist())]


def _ragged_stack(rows: list[Parts], types: Sequence[DType]) -> Parts:
    values, *levels = zip(*rows, strict=True)
    lengths: list[Any] = [[len(x) - 1 for x in levels[0]] if levels else list(map(len, values))]
    lengths += [np.concatenate(list(map(np.diff, level))) for level in levels]
    splits = [np.concatenate([[0], np.cumsum(x)]).astype(types[-1].storage) for x in lengths]
    return np.concatenate(values), *splits


_ROWS: dict[str, Any] = {"sparse": _sparse_rows, "ragged": _ragged_rows}
_STACK = {"sparse": _sparse_stack, "ragged": _ragged_stack}

PACK = Op(
    "_PackComposite", "parts: **T -> variant", attrs={"layout": ..., "rows": False}, stateful=True
).no_gradient()


@PACK.host
def _(parts: Parts, *, layout: str, rows: bool) -> np.ndarray:
    if not rows:
        return boxed(_Box(owned(parts)))
    return np.array(list(map(_Box, _ROWS[layout](*owned(parts)))), object)


UNPACK = Op(
    "_UnpackComposite",
    "packed: variant -> **types",
    attrs={"layout": ..., "types": ..., "shapes": ...},
).no_gradient()
UNPACK.shape(lambda packed, *, shapes: [shape.sizes for shape in shapes])


@UNPACK.host
def _(packed: np.ndarray, *, layout: str, types: Sequence[DType]) -> Parts:
    def joined(item: Any) -> Parts:
        return item.parts if type(item) is _Box else _STACK[layout](list(map(joined, item)), types)

    return joined(packed.tolist())
