"""Summaries of whole collections of tensors."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from numbatf import ops, summary
from numbatf.graph import dtypes
from numbatf.graph.scopes import GraphKeys

__all__ = [
    "summarize_activation",
    "summarize_activations",
    "summarize_biases",
    "summarize_collection",
    "summarize_tensor",
    "summarize_tensors",
    "summarize_variables",
    "summarize_weights",
]

Summarizer = Callable[[Any], Any]


def summarize_tensor(tensor: Any, tag: str | None = None) -> Any:
    """A scalar's value or a larger tensor's histogram. Strings and bools get None."""
    if tensor.dtype.base_dtype in (dtypes.string, dtypes.bool):
        return None
    kind = summary.scalar if tensor.shape.ndims == 0 else summary.histogram
    return kind(tag or f"{tensor.op.name}_summary", tensor)


def summarize_activation(op: Any) -> Any:
    """An activation's histogram. For a rectifier it also records the share that is cut off."""
    maker = op.op
    if maker.type in ("Relu", "Relu6", "Softplus"):
        summary.scalar(f"{maker.name}/zeros", ops.reduce_mean(ops.to_float(maker.inputs[0] < 0)))
    if maker.type == "Relu6":
        summary.scalar(f"{maker.name}/sixes", ops.reduce_mean(ops.to_float(maker.inputs[0] > 6)))
    return summary.histogram(f"{maker.name}/activation", op)


def summarize_tensors(
    tensors: Iterable[Any], summarizer: Summarizer = summarize_tensor
) -> list[Any]:
    """A summary of each tensor."""
    return list(map(summarizer, tensors))


def summarize_collection(
    collection: str, name_filter: str | None = None, summarizer: Summarizer = summarize_tensor
) -> list[Any]:
    """A summary of each item of a collection whose name starts with a match of `name_filter`."""
    items = ops.get_collection(collection)
    return [summarizer(item) for item in items if re.match(name_filter or "", item.op.name)]


def summarize_activations(
    name_filter: str | None = None, summarizer: Summarizer = summarize_activation
) -> list[Any]:
    """`summarize_collection` for ACTIVATIONS."""
    return summarize_collection(GraphKeys.ACTIVATIONS, name_filter, summarizer)


summarize_biases = functools.partial(summarize_collection, GraphKeys.BIASES)
summarize_variables = functools.partial(summarize_collection, GraphKeys.GLOBAL_VARIABLES)
summarize_weights = functools.partial(summarize_collection, GraphKeys.WEIGHTS)
