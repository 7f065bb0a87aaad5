"""The values that each key has in a batch of Examples, and their dense and sparse forms."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.sizes import Sizes
from numbatf.parsing.joined import Joined
from numbatf_kernels.cpu import direct, examples

KINDS = {
    dtypes.string: examples.BYTES,
    dtypes.float32: examples.FLOATS,
    dtypes.int64: examples.INTEGERS,
}
_LISTS = {1: "a bytes_list", 2: "a float_list", 3: "an int64_list"}
_FEATURES, _FEATURE_LISTS = 1, 2  # fields of a SequenceExample, of which an Example has the first
_FIRST_ROOM = 1 << 20
_NO_ENDS = np.empty(0, np.int64)


class Column(NamedTuple):
    """One key's values, row after row."""

    key: bytes
    values: np.ndarray
    cells: np.ndarray
    least: int
    most: int

    @property
    def counts(self) -> np.ndarray:
        """The number of values in each row, or -1 where the key is missing."""
        return self.cells[:, 2]

    @property
    def lengths(self) -> np.ndarray:
        return np.maximum(self.counts, 0)


@functools.lru_cache(maxsize=1024)
def _index(keys: tuple[bytes, ...], kinds: tuple[int, ...]) -> tuple[Any, ...]:
    """The kernel's `names` and `keys`, and the row there of each key."""
    if len(set(keys)) < len(keys):
        raise ValueError(f"A key can be parsed only once, but they are {list(keys)}")
    order = sorted(range(len(keys)), key=lambda at: (len(keys[at]), keys[at]))
    spans = itertools.pairwise(itertools.accumulate((len(keys[at]) for at in order), initial=0))
    table = [(*span, kinds[at]) for span, at in zip(spans, order, strict=True)]
    names = np.frombuffer(b"".join(keys[at] for at in order), np.uint8)
    return names, np.array(table, np.int64).reshape(-1, 3), np.argsort(order).tolist()


def places(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows of these lengths that lie end to end: each item's row, and its place in the row."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]


def _filler(dtype: np.dtype) -> Any:
    return b"" if dtype.hasobject else 0


class Batch:
    """Serialized Examples or SequenceExamples. `labels` may name each, for error messages."""

    def __init__(self, serialized: np.ndarray, labels: np.ndarray | None = None) -> None:
        self._joined, self._labels = Joined(serialized), labels
        if labels is not None and labels.size not in (0, serialized.size):
            raise ValueError(f"There are {labels.size} names for {serialized.size} examples")

    def _error(self, key: bytes, row: Any, cause: str) -> ValueError:
        is_named = self._labels is not None and self._labels.size
        label = f" ({self._labels.flat[row]!r})" if self._labels is not None and is_named else ""
        return ValueError(
            f"Feature: {key.decode(errors='replace')} of example {row}{label} {cause}"
        )

    def _read(
        self,
        keys: tuple[bytes, ...],
        kinds: tuple[int, ...],
        field: int,
        cells: np.ndarray | None = None,
        owners: np.ndarray | None = None,
    ) -> list[Column]:
        """Finds the keys in `field`, or takes their places from `cells`, in examples `owners`."""
        joined, (names, table, order) = self._joined, _index(keys, kinds)
        ends = joined.ends if cells is None else _NO_ENDS
        if cells is None:
            cells = np.empty((len(keys), len(ends), 3), np.int64)
        totals = np.empty((len(keys), 4), np.int64)
        room, needed = -1, min(8 * len(joined.text) + 8 * len(keys), _FIRST_ROOM)
        while needed > room:
            room, words = needed, np.empty(needed >> 3, np.int64)
            raw = words.view(np.uint8)
            needed = direct.call(
                examples.parse, joined.data, ends, field, names, table, cells, totals, words, raw
            )
        if needed < 0:
            text = joined.texts[~needed]
            raise ValueError(f"Could not parse example input {~needed}, value: {text[:100]!r}")
        columns, summary = [], totals.tolist()
        for key, kind, at in zip(keys, kinds, order, strict=True):
            start, stop, least, most = summary[at]
            if least < examples.MISSING:
                row = int(cells[at, :, 2].argmin())
                cause = self._fault(least, kind, cells[at, row, 0])
                raise self._error(key, row if owners is None else owners[row], cause)
            values: np.ndarray
            if kind == examples.FLOATS:
                values = raw[start:stop].view(np.float32).copy()
            elif kind == examples.INTEGERS:
                values = words[start >> 3 : stop >> 3].copy()
            else:
                values = words[start >> 3 : stop >> 3].reshape(-1, 2)
                values = joined.cut(values) if kind == examples.BYTES else values
            columns.append(Column(key, values, cells[at], least, most))
        return columns

    def _fault(self, code: int, kind: int, start: int) -> str:
        if code == examples.MALFORMED:
            return "is malformed. Can't parse serialized Example"
        found = _LISTS.get(self._joined.text[start] >> 3, "something else")
        return f"holds {found}, not {_LISTS[kind]}: data types don't match"

    def features(self, keys: Sequence[bytes], types: Sequence[DType]) -> list[Column]:
        """The features of Examples, or the context of SequenceExamples. A row is an example."""
        return self._read(tuple(keys), tuple([KINDS[dtype] for dtype in types]), _FEATURES)

    def feature_lists(
        self, keys: Sequence[bytes], types: Sequence[DType]
    ) -> list[tuple[Column, Column]]:
        """For each key: the steps that each example has, and the values that each step has."""
        found = []
        lists = self._read(tuple(keys), (examples.STEPS,) * len(keys), _FEATURE_LISTS)
        for steps, dtype in zip(lists, types, strict=True):
            cells = np.empty((1, len(steps.values), 3), np.int64)
            cells[0, :, :2] = steps.values
            owners = places(steps.lengths)[0]
            found.append((steps, self._read((steps.key,), (KINDS[dtype],), 0, cells, owners)[0]))
        return found

    def sparse(self, column: Column) -> list[np.ndarray]:
        """Indices, values and shape, by example and place."""
        shape = np.array([len(column.cells), column.most], np.int64)
        return [np.stack(places(column.lengths), 1), column.values, shape]

    def sparse_steps(self, steps: Column, column: Column) -> list[np.ndarray]:
        """Indices, values and shape, by example, step and place."""
        (example, step), (row, place) = places(steps.lengths), places(column.lengths)
        shape = np.array([len(steps.cells), steps.most, column.most], np.int64)
        return [np.stack([example[row], step[row], place], 1), column.values, shape]

    def dense(self, column: Column, shape: Sizes, default: np.ndarray) -> np.ndarray:
        """A row for each example. If `shape` starts with None, `default` pads the rows."""
        if shape and shape[0] is None:
            return self._padded(column, shape[1:], default)
        sizes: Any = shape
        rows, size = len(column.cells), math.prod(sizes)
        if column.least == column.most == size or not rows:
            return column.values.reshape(rows, *sizes)
        counts, is_there = column.counts, column.counts >= 0
        for row in np.flatnonzero(is_there & (counts != size))[:1]:
            cause = f"has {counts[row]} values, but its shape {list(shape)} needs {size}"
            raise self._error(column.key, row, f"{cause}. Can't parse serialized Example")
        if default.size != size or not size:
            cause = "is required but could not be found. A default_value would make it optional"
            raise self._error(column.key, is_there.argmin(), cause)
        out = np.empty((rows, size), column.values.dtype)
        out[is_there], out[~is_there] = column.values.reshape(-1, size), default.reshape(-1)
        return out.reshape(rows, *sizes)

    def _padded(self, column: Column, shape: Any, padding: np.ndarray) -> np.ndarray:
        size, lengths = max(math.prod(shape), 1), column.lengths
        for row in np.flatnonzero(lengths % size)[:1]:
            cause = f"has {lengths[row]} values, which do not make rows of shape {list(shape)}"
            raise self._error(column.key, row, cause)
        out = np.empty((len(lengths), column.most), column.values.dtype)
        out[...] = padding
        out[np.arange(column.most) < lengths[:, None]] = column.values
        return out.reshape(len(lengths), column.most // size, *shape)

    def dense_steps(self, steps: Column, column: Column, shape: Any, may_lack: bool) -> np.ndarray:
        """[example, step, *shape], padded with zeros or empty strings."""
        if steps.least < 0 and not may_lack:
            cause = "is a required feature list, but is missing. allow_missing=True makes it empty"
            raise self._error(steps.key, steps.counts.argmin(), cause)
        size, dtype = math.prod(shape), column.values.dtype
        for row in np.flatnonzero(column.lengths != size)[:1]:
            example, step = places(steps.lengths)
            cause = f"has {column.lengths[row]} values at step {step[row]}, but needs {size}"
            raise self._error(steps.key, example[row], cause)
        out = np.full((len(steps.cells), steps.most, *shape), _filler(dtype), dtype)
        is_there = np.arange(steps.most) < steps.lengths[:, None]
        out[is_there] = column.values.reshape(len(column.cells), *shape)
        return out
