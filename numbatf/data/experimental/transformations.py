"""Functions for `Dataset.apply`. Hints about buffers and sloppiness change nothing."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.data import structure, tracing
from numbatf.data.dataset import Dataset, DatasetSpec, Function
from numbatf.data.running import mapping, ordering
from numbatf.data.running.threads import AUTOTUNE
from numbatf.graph import devices, dtypes
from numbatf.graph.shapes import TensorShape
from numbatf.graph.specs import TensorSpec
from numbatf.graph.static import get_static_value
from numbatf.graph.tensor import Tensor

__all__ = [
    "Reducer",
    "bucket_by_sequence_length",
    "copy_to_device",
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
_KEY = TensorSpec([], dtypes.int64)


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


def ignore_errors() -> Transformation:
    """Leaves out the elements that fail."""
    return lambda dataset: dataset._then(ordering.IGNORE_ERRORS)


def unique() -> Transformation:
    """Leaves out the integers or strings that have come before."""

    def apply(dataset: Dataset) -> Dataset:
        if dataset.output_types not in (dtypes.int32, dtypes.int64, dtypes.string):
            raise TypeError(f"unique takes int32, int64 or string, not {dataset.output_types}")
        return dataset._then(ordering.UNIQUE)

    return apply


def take_while(predicate: Function) -> Transformation:
    """The elements before the first for which `predicate` is false."""

    def apply(dataset: Dataset) -> Dataset:
        traced = tracing.trace_scalar(predicate, dataset.element_spec, "take_while()", dtypes.bool)
        return dataset._then(mapping.TAKE_WHILE, traced.captured, predicate=traced.function)

    return apply


def scan(initial_state: Any, scan_func: Function) -> Transformation:
    """The outputs of `state, output = scan_func(state, element)`."""

    def apply(dataset: Dataset) -> Dataset:
        initial = structure.normalized(initial_state)
        traced, state = tracing.trace_fold(
            scan_func, structure.specs_of(initial), dataset.element_spec, "scan()", has_output=True
        )
        others = [*structure.to_tensors(state, initial), *traced.captured]
        return dataset._then(mapping.SCAN, others, f=traced.function, spec=traced.spec[1])

    return apply


def copy_to_device(target_device: str, source_device: str = "/cpu:0") -> Transformation:
    """The same elements. They stay in the host's memory, from which every device reads."""
    devices.device_name(target_device)
    return lambda dataset: dataset


def prefetch_to_device(device: str, buffer_size: Any = None) -> Transformation:
    """`prefetch`. The elements stay in the host's memory."""
    return lambda dataset: dataset.apply(copy_to_device(device)).prefetch(buffer_size)


def _as_int64(function: Function) -> Function:
    return lambda *arguments: ops.convert_to_tensor(function(*arguments), dtypes.int64)


def _grouped(dataset: Dataset, op: Any, spec: Any, **parts: tracing.Traced) -> Dataset:
    captured = [x for key in op.attrs if key in parts for x in parts[key].captured]
    functions = {key: traced.function for key, traced in parts.items()}
    return dataset._then(op, captured, spec=spec, **functions)


def group_by_window(
    key_func: Function,
    reduce_func: Function,
    window_size: Any = None,
    window_size_func: Function | None = None,
) -> Transformation:
    """The elements of `reduce_func(key, window)`, for windows of elements with one int64 key."""
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Must pass either window_size or window_size_func.")
    size_of = _as_int64(window_size_func or (lambda key: window_size))

    def apply(dataset: Dataset) -> Dataset:
        spec, what = dataset.element_spec, "group_by_window()"
        reduce = tracing.trace_dataset(reduce_func, (_KEY, DatasetSpec(spec)), what)
        return _grouped(
            dataset,
            mapping.GROUP_BY_WINDOW,
            reduce.spec,
            key_func=tracing.trace_scalar(_as_int64(key_func), spec, what, dtypes.int64),
            reduce_func=reduce,
            window_size_func=tracing.trace_scalar(size_of, _KEY, what, dtypes.int64),
        )

    return apply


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
        init = tracing.trace(reducer.init_func, _KEY, what)
        reduce, state = tracing.trace_fold(reducer.reduce_func, init.spec, spec, what)
        finalize = tracing.trace(reducer.finalize_func, state, what)
        parts = {"key_func": key, "init_func": init, "reduce_func": reduce}
        op = mapping.GROUP_BY_REDUCER
        return _grouped(dataset, op, finalize.spec, finalize_func=finalize, **parts)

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
    """Padded batches of elements whose lengths lie between the same two boundaries."""
    boundaries, batch_sizes = list(bucket_boundaries), list(bucket_batch_sizes)
    if len(batch_sizes) != len(boundaries) + 1:
        raise ValueError("len(bucket_batch_sizes) must equal len(bucket_boundaries) + 1")

    def bucket_of(*element: Any) -> Tensor:
        length = ops.cast(element_length_func(*element), dtypes.int64)
        passed = ops.constant(boundaries, dtypes.int64) <= length
        return ops.reduce_sum(ops.cast(passed, dtypes.int64))

    def size_of(bucket: Tensor) -> Tensor:
        return ops.constant(batch_sizes, dtypes.int64)[bucket]

    def batches(bucket: Tensor, window: Dataset) -> Dataset:
        if no_padding:
            return window.batch(size_of(bucket), drop_remainder)
        shapes = window.output_shapes if padded_shapes is None else padded_shapes
        if pad_to_bucket_boundary:
            text = "With pad_to_bucket_boundary, a length must be below the last boundary"
            with ops.control_dependencies([ops.Assert(bucket < len(boundaries), [text])]):
                longest = ops.constant(boundaries, dtypes.int64)[bucket] - 1
            given = map(TensorShape, structure.leaves_like(window.element_spec, shapes))
            filled = [[longest if x is None else x for x in shape.as_list()] for shape in given]
            shapes = structure.arranged(window.element_spec, filled)
        return window.padded_batch(size_of(bucket), shapes, padding_values, drop_remainder)

    return group_by_window(bucket_of, batches, window_size_func=size_of)


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> Transformation:
    """Batches of tensors of any shapes within `row_shape`, as SparseTensors. -1 is the largest."""

    def as_sparse(x: Tensor) -> Any:
        own, limit = ops.shape(x, out_type=dtypes.int64), tracing.integer(row_shape, "row_shape")
        fits = ops.reduce_all((limit < 0) | (own <= limit))
        with ops.control_dependencies([ops.Assert(fits, [own, "is larger than", limit])]):
            indices = ops.where(ops.fill(own, True))
        shape = ops.where(limit < 0, own, limit)
        if (known := get_static_value(limit)) is not None:
            entries = [own[at] if size < 0 else size for at, size in enumerate(known.tolist())]
            shape = tracing.integer(entries, "dense_shape")
        return ops.SparseTensor(indices, ops.reshape(x, [-1]), shape)

    def apply(dataset: Dataset) -> Dataset:
        if not isinstance(dataset.element_spec, TensorSpec):
            raise TypeError(f"dense_to_sparse_batch takes one tensor, not {dataset.element_spec}")
        return dataset.map(as_sparse).batch(batch_size)

    return apply
