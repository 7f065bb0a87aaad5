"""Python's built-in functions, for symbolic tensors and datasets."""

import functools
from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Tensor, TensorLike


def is_staged(value: Any) -> bool:
    """Whether it is a tensor whose value the graph will find, and not Python."""
    return isinstance(value, TensorLike) and not get_default_graph().is_eager


def _len(x: Any) -> Any:
    if isinstance(x, ops.TensorArray):
        return x.size()
    if x.shape.rank == 0:
        raise TypeError("Scalar tensor has no `len()`")
    known = x.shape.sizes and x.shape.sizes[0]
    return ops.shape(x)[0] if known is None else known


def _number(dtype: dtypes.DType, x: Any) -> Tensor:
    return ops.string_to_number(x, dtype) if x.dtype is dtypes.string else ops.cast(x, dtype)


def _range(*bounds: Any) -> Tensor:
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    # Python's is empty where TensorFlow's is an error.
    stop = ops.where_v2(ops.greater(step, 0), ops.maximum(start, stop), ops.minimum(start, stop))
    return ops.range(start, stop, step)


def _extreme(among_all: Callable[..., Tensor], *values: Any) -> Tensor:
    return among_all(values[0] if len(values) == 1 else list(values))


_FOR_TENSORS: dict[Any, Any] = {
    len: _len,
    int: functools.partial(_number, dtypes.int32),
    float: functools.partial(_number, dtypes.float32),
    range: _range,
    max: functools.partial(_extreme, ops.reduce_max),
    min: functools.partial(_extreme, ops.reduce_min),
    sorted: lambda x, reverse=False: ops.sort(
        x, direction="DESCENDING" if reverse else "ASCENDING"
    ),
}
_FOR_DATASETS: dict[Any, Any] = {
    len: lambda dataset: dataset.cardinality(),
    enumerate: lambda dataset, start=0: dataset.enumerate(start),
    zip: lambda *datasets: datasets[0].zip(datasets),
}


def _call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    datasets = args if function is zip else args[:1]
    if function in _FOR_TENSORS and any(
        is_staged(x) or (function is len and isinstance(x, ops.TensorArray)) for x in args
    ):
        function = _FOR_TENSORS[function]
    elif (
        function in _FOR_DATASETS
        and args
        and all(hasattr(type(x), "cardinality") for x in datasets)
    ):
        function = _FOR_DATASETS[function]
    return function(*args, **kwargs)


def replacement(function: Any) -> Any:
    """What stands for a class or a built-in function."""
    is_known = any(function is other for other in (*_FOR_TENSORS, *_FOR_DATASETS))
    return functools.partial(_call, function) if is_known else function
