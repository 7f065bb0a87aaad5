"""What passes through a cond or a loop, taken apart into tensors and put together again."""

from collections.abc import Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import nest
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Tensor
from numbatf.ops.flow.arrays import TensorArray


def converted(leaf: Any, like: Any = None) -> Any:
    """A leaf as a tensor, unless it is made of tensors. A number tries the dtype of `like`."""
    if isinstance(leaf, TensorArray):
        return leaf._in_graph()
    if hasattr(leaf, "_components"):
        return leaf
    tensor = ops.convert_to_tensor(leaf, preferred_dtype=getattr(like, "dtype", None))
    return get_default_graph().own(tensor) if tensor.graph.is_eager else tensor


def parts(leaf: Any) -> list[Tensor]:
    if isinstance(leaf, TensorArray):
        return leaf._parts()
    return [ops.convert_to_tensor(part) for part in nest.flatten(leaf, expand_composites=True)]


def tensors_of(leaves: Iterable[Any]) -> list[Tensor]:
    return [part for leaf in leaves for part in parts(leaf)]


def buffers_of(leaves: Iterable[Any]) -> list[int]:
    """Which of `tensors_of(leaves)` are the buffers of TensorArrays."""
    flags = [
        isinstance(leaf, TensorArray) and not at
        for leaf in leaves
        for at in range(len(parts(leaf)))
    ]
    return [at for at, flag in enumerate(flags) if flag]


def rebuilt(leaves: Iterable[Any], tensors: Sequence[Tensor]) -> list[Any]:
    """Leaves of the same kinds, made of other tensors."""
    found, results = iter(tensors), []
    for leaf in leaves:
        own = [next(found) for _ in parts(leaf)]
        is_array = isinstance(leaf, TensorArray)
        results.append(leaf._with(own) if is_array else nest.pack_sequence_as(leaf, own, True))
    return results


def check_alike(first: Sequence[Any], second: Sequence[Any], what: str) -> None:
    """Raises unless the leaves are, pair by pair, of one kind and dtype."""
    for a, b in zip(first, second, strict=True):
        if type(a) is not type(b) or len(parts(a)) != len(parts(b)):
            raise ValueError(f"{what} must be of the same kind, but are {a!r} and {b!r}")
        if a.dtype.base_dtype is not b.dtype.base_dtype:
            raise ValueError(f"{what} must have the same type: {a.dtype.name}, {b.dtype.name}")
