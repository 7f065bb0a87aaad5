"""Assertions about dtypes, ranks and shapes, which are settled at once wherever they can be."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import DType
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.checks.assertion import Assert, title
from numbatf.ops.checks.assertions import Data

__all__ = [
    "assert_integer",
    "assert_proper_iterable",
    "assert_rank",
    "assert_rank_at_least",
    "assert_rank_in",
    "assert_same_float_dtype",
    "assert_scalar",
    "assert_type",
    "is_numeric_tensor",
]


def _prefixed(message: Any, text: str) -> str:
    return f"{message}: {text}" if message else text


def _assert_ranks(
    x: Any,
    ranks: Iterable[Any],
    data: Data,
    summarize: int | None,
    message: Any,
    phrase: str,
    fits: Callable[[Any, Any], Any],
) -> Operation:
    x = x if hasattr(x, "dense_shape") else ops.convert_to_tensor(x, name="x")
    wanted = [ops.convert_to_tensor(rank, name="rank") for rank in ranks]
    for rank in wanted:
        assert_type(rank, dtypes.int32)
        sizes.with_rank(rank.sizes, 0, "A rank")
    known = [ops.get_static_value(rank) for rank in wanted]
    complaint = f"Tensor {getattr(x, 'name', '')} must have {phrase}"
    if x.shape.ndims is not None and None not in known:
        if not any(fits(x.shape.ndims, rank) for rank in known):
            text = f"{complaint} {', '.join(map(str, known))}, but has the shape {x.shape}"
            raise ValueError(_prefixed(message, text))
        return ops.no_op("static_checks_determined_all_ok")
    if data is None:
        data = [message or "", complaint, *wanted, "Received shape: ", ops.shape(x)]
    actual = ops.rank(x)
    return Assert(ops.reduce_any([fits(actual, rank) for rank in wanted]), data, summarize)


def _equal(x: Any, y: Any) -> Any:
    return ops.equal(x, y) if isinstance(x, Tensor) else x == y


def assert_rank(
    x: Any,
    rank: Any,
    data: Data = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> Operation:
    """An op that fails unless `x` has this rank. Raises ValueError if that is already known."""
    with ops.name_scope(name, "assert_rank", [x, rank]):
        return _assert_ranks(x, [rank], data, summarize, message, "rank", _equal)


def assert_rank_at_least(
    x: Any,
    rank: Any,
    data: Data = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> Operation:
    """As `assert_rank`, but a higher rank passes."""
    with ops.name_scope(name, "assert_rank_at_least", [x, rank]):
        phrase = "rank at least"
        return _assert_ranks(x, [rank], data, summarize, message, phrase, lambda a, b: a >= b)


def assert_rank_in(
    x: Any,
    ranks: Iterable[Any],
    data: Data = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> Operation:
    """As `assert_rank`, but any of `ranks` passes."""
    with ops.name_scope(name, "assert_rank_in", [x]):
        return _assert_ranks(x, ranks, data, summarize, message, "rank in", _equal)


def assert_shapes(
    shapes: Any,
    data: Data = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> Operation:
    """Checks (tensor, shape) pairs, in which a size may be a symbol that stands for one number.

    None or "." is any size, and a leading `...` or "*" is any number of axes.
    """
    pairs = list(shapes.items() if isinstance(shapes, dict) else shapes)
    checks: list[Operation] = []
    symbols: dict[Any, Any] = {}
    with ops.name_scope(name, "assert_shapes", [x for x, _ in pairs]):
        for x, spec in pairs:
            if spec is None:
                continue
            x = ops.convert_to_tensor(x)
            rank_check, axes = _axes(x, spec, data, summarize, message)
            checks.append(rank_check)
            for axis, size, entry in axes:
                is_number = isinstance(entry, numbers.Integral) or str(entry).isdecimal()
                wanted = int(entry) if is_number else symbols.setdefault(entry, size)
                text = _prefixed(message, f"Axis {axis} of {title(x)} must have the size")
                if isinstance(size, int) and isinstance(wanted, int):
                    if size != wanted:
                        raise ValueError(f"{text} {wanted}, but the shape is {x.shape}")
                elif size is not wanted:
                    shown = data or [text, wanted, "Received shape: ", ops.shape(x)]
                    checks.append(Assert(ops.equal(size, wanted), shown, summarize))
        return ops.group(*checks)


def _axes(x: Tensor, spec: Any, *report: Any) -> tuple[Operation, list[tuple[int, Any, Any]]]:
    """The check of the rank, and the axis, size and entry of each entry that constrains one."""
    if not isinstance(spec, Iterable):
        raise ValueError(f"The shape to check {title(x)} against must be iterable, not {spec!r}")
    entries = [getattr(entry, "value", entry) for entry in spec]
    gaps = [at for at, entry in enumerate(entries) if entry is ... or entry == "*"]
    if any(gaps):
        raise ValueError(f"`...` or '*' can only be the first entry of a shape, unlike in {spec}")
    entries = entries[len(gaps) :]
    if gaps:
        check = assert_rank_at_least(x, len(entries), *report)
    elif len(entries) < 2:
        # A scalar and a vector of one element pass for each other.
        check, entries = assert_rank_in(x, (0, 1), *report), entries or [1]
    else:
        check = assert_rank(x, len(entries), *report)
    axes = []
    for axis, entry in enumerate(entries, -len(entries)):
        if entry is not None and entry != ".":
            size = None if x.sizes is None else (1, *x.sizes)[axis]
            with ops.control_dependencies([check]):
                found = ops.concat([[1], ops.shape(x)], 0)[axis] if size is None else size
            axes.append((axis, found, entry))
    return check, axes


def assert_scalar(tensor: Any, name: str | None = None, message: Any = None) -> Tensor:
    """`tensor`, as a Tensor. Raises ValueError unless it is known to be a scalar."""
    with ops.name_scope(name, "assert_scalar", [tensor]) as scope:
        x = ops.convert_to_tensor(tensor, name=scope)
    if x.sizes != ():
        raise ValueError(_prefixed(message, f"{title(x)} must be a scalar, not of shape {x.shape}"))
    return x


def assert_type(
    tensor: Any, tf_type: Any, message: Any = None, name: str | None = None
) -> Operation:
    """Raises TypeError unless `tensor` has this dtype. Returns an op that does nothing."""
    with ops.name_scope(name, "assert_type", [tensor]):
        x = (
            tensor
            if hasattr(tensor, "with_values")
            else ops.convert_to_tensor(tensor, name="tensor")
        )
        if x.dtype != tf_type:
            raise TypeError(_prefixed(message, f"{title(x)} must be {tf_type!r}, not {x.dtype!r}"))
        return ops.no_op("statically_determined_correct_type")


def assert_integer(x: Any, message: Any = None, name: str | None = None) -> Operation:
    """Raises TypeError unless `x` has an integer dtype. Returns an op that does nothing."""
    with ops.name_scope(name, "assert_integer", [x]):
        x = ops.convert_to_tensor(x, name="x")
        if not x.dtype.is_integer:
            raise TypeError(_prefixed(message, f"{title(x)} must hold integers, not {x.dtype!r}"))
        return ops.no_op("statically_determined_was_integer")


def assert_same_float_dtype(tensors: Sequence[Any] | None = None, dtype: Any = None) -> DType:
    """The one floating dtype of `tensors` and `dtype`, or float32 if there is nothing to go by."""
    found = {item.dtype.base_dtype for item in tensors or () if item is not None}
    found |= {dtypes.as_dtype(dtype).base_dtype} if dtype else set()
    if len(found) > 1 or not found <= dtypes.FLOATS:
        raise ValueError(f"Expected one floating-point dtype, but got {found}")
    return found.pop() if found else dtypes.float32


def assert_proper_iterable(values: Any) -> None:
    """Raises TypeError unless `values` is iterable, and is not a tensor, an array or a string."""
    is_single = isinstance(values, Tensor | np.ndarray | str | bytes)
    if is_single or hasattr(values, "dense_shape") or not isinstance(values, Iterable):
        raise TypeError(f"Expected a list or a like iterable, not a {type(values).__name__}")


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether this is a Tensor of numbers."""
    return isinstance(tensor, Tensor) and tensor.dtype in dtypes.NUMBERS | dtypes.QUANTIZED
