"""Input functions for data that is in memory."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from numbatf.data.dataset import Dataset
from numbatf.data.iterators import make_one_shot_iterator
from numbatf.estimator.calling import positive
from numbatf.graph import dtypes, nest
from numbatf.graph.graph import get_default_graph
from numbatf.graph.shapes import TensorShape

__all__ = ["numpy_input_fn", "pandas_input_fn"]


def _array(values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "OSU":
        return array
    items = array.ravel().tolist()
    if odd := [item for item in items if not isinstance(item, str | bytes)]:
        raise TypeError(f"An array of objects must hold strings, not {odd[0]!r}. Fill in its gaps")
    encoded = [item.encode() if isinstance(item, str) else item for item in items]
    return np.array(encoded, object).reshape(array.shape)


def _picks(count: int, size: int, epochs: int | None, random: Any) -> Iterator[np.ndarray]:
    """The positions in each batch. A batch runs on into the next epoch."""
    left = np.arange(0)
    for _ in itertools.islice(itertools.count(), epochs):
        left = np.concatenate([left, random.permutation(count) if random else np.arange(count)])
        whole = len(left) - len(left) % size
        yield from left[:whole].reshape(-1, size)
        left = left[whole:]
    if len(left):
        yield left


def _batches(data: Any, size: int, epochs: int | None, shuffle: bool) -> Any:
    """Tensors of each batch in turn. The arrays stay out of the graph, which is written to disk."""
    arrays = list(map(_array, nest.flatten(data)))
    counts = {array.shape[:1] for array in arrays}
    if len(counts) != 1 or counts & {(), (0,)}:
        found = [array.shape for array in arrays]
        raise ValueError(f"x and y must have the same number of examples, and some: {found}")
    seed = get_default_graph().seed

    def generate() -> Iterator[tuple[np.ndarray, ...]]:
        random = np.random.default_rng(seed and abs(seed)) if shuffle else None
        for picked in _picks(len(arrays[0]), size, epochs, random):
            yield tuple(array[picked] for array in arrays)

    kinds = (dtypes.string if x.dtype.hasobject else dtypes.as_dtype(x.dtype) for x in arrays)
    shapes = (TensorShape([size if epochs is None else None, *x.shape[1:]]) for x in arrays)
    dataset = Dataset.from_generator(generate, tuple(kinds), tuple(shapes))
    return nest.pack_sequence_as(data, list(make_one_shot_iterator(dataset).get_next()))


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
) -> Callable[[], Any]:
    """An input function for arrays or dicts of them. The last two arguments are hints."""
    if not isinstance(shuffle, bool):
        raise ValueError(f"shuffle must be True, as for training, or False, but is {shuffle!r}")
    positive(batch_size, "batch_size")

    def arrays(part: Any) -> Any:
        if not isinstance(part, Mapping):
            return np.asarray(part)
        if not part:
            raise ValueError("x and y cannot be empty dicts")
        return {key: np.asarray(item) for key, item in part.items()}

    def input_fn() -> Any:
        if not isinstance(x, Mapping | np.ndarray):
            raise TypeError(f"x must be a dict or an array, not a {type(x).__name__}")
        data = arrays(x) if y is None else (arrays(x), arrays(y))
        return _batches(data, batch_size, num_epochs, shuffle)

    return input_fn


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Callable[[], Any]:
    """`numpy_input_fn` for a DataFrame of features, and a Series or a DataFrame of labels."""
    if y is not None and not np.array_equal(x.index, y.index):
        raise ValueError(f"The index of x and that of y differ: {x.index} and {y.index}")
    labels = dict(y.items()) if hasattr(y, "columns") else y
    return numpy_input_fn(dict(x.items()), labels, batch_size, num_epochs, shuffle)
