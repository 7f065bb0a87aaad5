"""The transformations that only tf.contrib.data has."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.data import structure
from numbatf.data.base import Function
from numbatf.data.dataset import Dataset
from numbatf.data.experimental.tables import make_batched_features_dataset
from numbatf.data.experimental.transformations import Reducer, Transformation, parallel_interleave
from numbatf.data.iterators import make_one_shot_iterator
from numbatf.data.readers import TFRecordDataset

__all__ = [
    "assert_element_shape",
    "batch_and_drop_remainder",
    "padded_batch_and_drop_remainder",
    "read_batch_features",
    "reduce_dataset",
    "sliding_window_batch",
    "sloppy_interleave",
]


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    """`batch`, without a last one that is smaller."""
    return lambda dataset: dataset.batch(batch_size, True)


def padded_batch_and_drop_remainder(
    batch_size: Any, padded_shapes: Any, padding_values: Any = None
) -> Transformation:
    """`padded_batch`, without a last one that is smaller."""
    return lambda dataset: dataset.padded_batch(batch_size, padded_shapes, padding_values, True)


def sloppy_interleave(
    map_func: Function, cycle_length: Any, block_length: Any = 1
) -> Transformation:
    """`parallel_interleave`."""
    return parallel_interleave(map_func, cycle_length, block_length)


def assert_element_shape(expected_shapes: Any) -> Transformation:
    """The same elements, which fail unless they have these shapes."""

    def apply(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        shapes = structure.leaves_like(spec, expected_shapes)
        return dataset.map(
            lambda *x: structure.arranged(spec, map(ops.ensure_shape, structure.leaves(x), shapes))
        )

    return apply


def sliding_window_batch(
    window_size: Any, stride: Any = None, window_shift: Any = None, window_stride: Any = 1
) -> Transformation:
    """Each full window, as a batch. `stride` is the older name of `window_shift`."""
    if stride is not None and window_shift is not None:
        raise ValueError("Cannot specify both `stride` and `window_shift`")
    shift = next(x for x in (stride, window_shift, 1) if x is not None)

    def apply(dataset: Dataset) -> Dataset:
        def joined(*windows: Any) -> Dataset:
            parts = structure.arranged(dataset.element_spec, structure.leaves(windows))
            return Dataset.zip(parts).batch(window_size)

        return dataset.window(window_size, shift, window_stride, True).flat_map(joined)

    return apply


def reduce_dataset(dataset: Dataset, reducer: Reducer) -> Any:
    """What `reducer` makes of all the elements."""
    state = dataset.reduce(reducer.init_func(ops.constant(0, "int64")), reducer.reduce_func)
    return reducer.finalize_func(*state) if type(state) is tuple else reducer.finalize_func(state)


def read_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Function = TFRecordDataset,
    reader_args: Sequence[Any] | None = None,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    capacity: int = 10000,
) -> Any:
    """The next batch of `make_batched_features_dataset`."""
    given = reader, None, reader_args, num_epochs, randomize_input, capacity
    dataset = make_batched_features_dataset(file_pattern, batch_size, features, *given)
    return make_one_shot_iterator(dataset).get_next()
