"""Functions for `Dataset.apply`. Hints about buffers and sloppiness change nothing."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numbatf.data import tracing
from numbatf.data.base import Function
from numbatf.data.constructors import INDEX
from numbatf.data.dataset import Dataset
from numbatf.data.running import mapping
from numbatf.data.running.threads import AUTOTUNE
from numbatf.graph import devices, dtypes

__all__ = [
    "Reducer",
    "assert_cardinality",
    "bucket_by_sequence_length",
    "copy_to_device",
    "dense_to_ragged_batch",
    "dense_to_sparse_batch",
    "enumerate_dataset",
    "group_by_reducer",
    "group_by_window",
    "ignore_errors",
    "map_and_batch",
    "map_and_batch_with_legacy_function",
    "parallel_interleave",
    "prefetch_to_device",
    "scan",
    "shuffle_and_repeat",
    "take_while",
    "unbatch",
    "unique",
]

Transformation = Callable[[Dataset], Dataset]


def map_and_batch(
    map_func: Function,
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> Transformation:
    """A parallel `map`, and then `batch`."""
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError("num_parallel_batches and num_parallel_calls are mutually exclusive")
    calls = AUTOTUNE if num_parallel_calls is None else num_parallel_calls
    return lambda dataset: dataset.map(map_func, calls).batch(batch_size, drop_remainder)


map_and_batch_with_legacy_function = map_and_batch


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> Transformation:
    """`shuffle`, and then `repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def parallel_interleave(
    map_func: Function,
    cycle_length: Any,
    block_length: Any = 1,
    sloppy: Any = False,
    buffer_output_elements: Any = None,
    prefetch_input_elements: Any = None,
) -> Transformation:
    """`interleave`, with a thread for each dataset of the cycle."""
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length, cycle_length)


def unbatch() -> Transformation:
    """`Dataset.unbatch`."""
    return Dataset.unbatch


def enumerate_dataset(start: Any = 0) -> Transformation:
    """`Dataset.enumerate`."""
    return lambda dataset: dataset.enumerate(start)


def ignore_errors(log_warning: bool = False) -> Transformation:
    """`Dataset.ignore_errors`."""
    return lambda dataset: dataset.ignore_errors(log_warning)


def unique() -> Transformation:
    """`Dataset.unique`."""
    return Dataset.unique


def take_while(predicate: Function) -> Transformation:
    """`Dataset.take_while`."""
    return lambda dataset: dataset.take_while(predicate)


def scan(initial_state: Any, scan_func: Function) -> Transformation:
    """`Dataset.scan`."""
    return lambda dataset: dataset.scan(initial_state, scan_func)


def assert_cardinality(expected_cardinality: Any) -> Transformation:
    """The same elements, whose number is then known. A pass fails if there are more or fewer."""
    return lambda dataset: dataset._counted(expected_cardinality)


def copy_to_device(target_device: str, source_device: str = "/cpu:0") -> Transformation:
    """The same elements. They stay in the host's memory, from which every device reads."""
    devices.device_name(target_device)
    return lambda dataset: dataset


def prefetch_to_device(device: str, buffer_size: Any = None) -> Transformation:
    """`prefetch`. The elements stay in the host's memory."""
    return lambda dataset: dataset.apply(copy_to_device(device)).prefetch(buffer_size)


def group_by_window(
    key_func: Function,
    reduce_func: Function,
    window_size: Any = None,
    window_size_func: Function | None = None,
) -> Transformation:
    """`Dataset.group_by_window`."""
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Must pass either window_size or window_size_func.")
    return lambda x: x.group_by_window(key_func, reduce_func, window_size, window_size_func)


class Reducer(NamedTuple):
    """Makes a state of a key, the next state of a state and an element, and a result of a state."""

    init_func: Function
    reduce_func: Function
    finalize_func: Function


def group_by_reducer(key_func: Function, reducer: Reducer) -> Transformation:
    """For each int64 key, in order, what `reducer` makes of the elements that have it."""

    def apply(dataset: Dataset) -> Dataset:
        spec, what = dataset.element_spec, "group_by_reducer()"
        key = tracing.trace_scalar(key_func, spec, what, dtypes.int64)
        init = tracing.trace(reducer.init_func, INDEX, what)
        reduce, state = tracing.trace_fold(reducer.reduce_func, init.spec, spec, what)
        finalize = tracing.trace(reducer.finalize_func, state, what)
        parts = {"key_func": key, "init_func": init, "reduce_func": reduce}
        op = mapping.GROUP_BY_REDUCER
        return dataset._grouped(op, finalize.spec, finalize_func=finalize, **parts)

    return apply


def bucket_by_sequence_length(
    element_length_func: Function,
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: bool = False,
) -> Transformation:
    """`Dataset.bucket_by_sequence_length`."""
    buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
    padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
    return lambda dataset: dataset.bucket_by_sequence_length(*buckets, *padding, drop_remainder)


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> Transformation:
    """`Dataset.sparse_batch`."""
    return lambda dataset: dataset.sparse_batch(batch_size, row_shape)


def dense_to_ragged_batch(
    batch_size: Any, drop_remainder: Any = False, row_splits_dtype: Any = dtypes.int64
) -> Transformation:
    """`Dataset.ragged_batch`."""
    return lambda dataset: dataset.ragged_batch(batch_size, drop_remainder, row_splits_dtype)
