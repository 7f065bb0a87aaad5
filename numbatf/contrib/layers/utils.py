"""Named outputs and argument checks, for contrib's layers and for programs' own."""

import collections
from collections.abc import Callable, Iterable
from typing import Any

from numbatf import ops
from numbatf.graph.graph import get_default_graph
from numbatf.graph.shapes import TensorShape
from numbatf.layers.geometry import channels_first, per_axis
from numbatf.layers.specs import known_size

NamedOutputs = collections.namedtuple("NamedOutputs", ["name", "outputs"])


def append_tensor_alias(tensor: Any, alias: str) -> Any:
    """Gives a tensor one more name, for `convert_collection_to_dict`."""
    tensor.aliases = [*getattr(tensor, "aliases", ()), alias.removesuffix("/")]
    return tensor


def collect_named_outputs(collections: Any, alias: str, outputs: Any) -> Any:
    """Adds `outputs` to the collections, if there are any, under this alias. Returns `outputs`."""
    if collections:
        ops.add_to_collections(collections, append_tensor_alias(outputs, alias))
    return outputs


def get_tensor_aliases(tensor: Any) -> list[str]:
    """A tensor's aliases, or else its name."""
    return getattr(tensor, "aliases", None) or [tensor.name.removesuffix(":0")]


def gather_tensors_aliases(tensors: Iterable[Any]) -> list[str]:
    """The aliases of all the tensors."""
    return [alias for tensor in tensors for alias in get_tensor_aliases(tensor)]


def convert_collection_to_dict(collection: str, clear_collection: bool = False) -> dict[str, Any]:
    """A collection's tensors by alias: a network's end points."""
    tensors = ops.get_collection(collection)
    if clear_collection:
        get_default_graph().clear_collection(collection)
    return collections.OrderedDict((alias, x) for x in tensors for alias in get_tensor_aliases(x))


def get_variable_collections(variables_collections: Any, name: str) -> Any:
    """The collections for one of a layer's variables, from a list for all or a dict by name."""
    is_dict = isinstance(variables_collections, dict)
    return variables_collections.get(name) if is_dict else variables_collections


def constant_value(value_or_tensor_or_var: Any, dtype: Any = None) -> Any:
    """A value as it is, or a tensor's value if that is known, or None."""
    value = value_or_tensor_or_var
    if value is None:
        raise ValueError("The value cannot be None")
    if not ops.is_tensor(value):
        return value
    if dtype and value.dtype != dtype:
        raise ValueError(f"{value.name} must be {dtype!r}, not {value.dtype!r}")
    return None if isinstance(value, ops.Variable) else ops.get_static_value(value)


def static_cond(pred: Any, fn1: Callable[[], Any], fn2: Callable[[], Any]) -> Any:
    """`fn1() if pred else fn2()`."""
    return fn1() if pred else fn2()


def smart_cond(
    pred: Any, fn1: Callable[[], Any], fn2: Callable[[], Any], name: str | None = None
) -> Any:
    """As `cond`, but builds only one branch if the condition is already known."""
    known = constant_value(pred)
    return ops.cond(pred, fn1, fn2, name=name) if known is None else static_cond(known, fn1, fn2)


def channel_dimension(shape: Any, data_format: str, min_rank: int = 1) -> int:
    """The number of channels, which must be known."""
    axis = 1 if channels_first(data_format) else -1
    return known_size(TensorShape(shape).with_rank_at_least(min_rank), axis, scope_name())


def last_dimension(shape: Any, min_rank: int = 1) -> int:
    """The size of the last axis, which must be known."""
    return channel_dimension(shape, "channels_last", min_rank)


def two_element_tuple(int_or_tuple: Any) -> tuple[int, ...]:
    """A height and a width, from a pair or from one number for both."""
    return per_axis(int_or_tuple, 2, "A size")


def n_positive_integers(n: int, value: Any) -> tuple[int, ...]:
    """`n` positive integers, from that many or from one for all."""
    values = per_axis(value, n, "A size")
    if not values or min(values) < 1:
        raise ValueError(f"Expected {n} positive integers, but got {value!r}")
    return values


def scope_name() -> str:
    """What an error message calls the layer that is being built."""
    return get_default_graph().get_name_scope()


def layout(data_format: str | None, *allowed: str | None) -> str:
    """A data format such as "NHWC" in the words of tf.layers."""
    if data_format not in allowed:
        raise ValueError(f"data_format must be one of {allowed}, not {data_format!r}")
    return "channels_first" if (data_format or "").startswith("NC") else "channels_last"
