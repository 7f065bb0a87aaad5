"""slim.summaries: summaries that are named after their tensors."""

from collections.abc import Iterable
from typing import Any

from numbatf import nn, ops, summary
from numbatf.graph.scopes import GraphKeys


def _label(tensor: Any, name: str | None, prefix: str | None) -> str:
    return "/".join(filter(None, [prefix, name or tensor.op.name]))


def _add(kind: Any, label: str, tensor: Any, printed: bool) -> Any:
    made = kind(label, tensor, collections=[])
    made = ops.Print(made, [tensor], label) if printed else made
    ops.add_to_collection(GraphKeys.SUMMARIES, made)
    return made


def add_histogram_summary(tensor: Any, name: str | None = None, prefix: str | None = None) -> Any:
    """A histogram of the tensor."""
    return summary.histogram(_label(tensor, name, prefix), tensor)


def add_image_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Any:
    """The first few of a batch of images."""
    return _add(summary.image, _label(tensor, name, prefix), tensor, print_summary)


def add_scalar_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Any:
    """The scalar's value, which with `print_summary` is also printed."""
    return _add(summary.scalar, _label(tensor, name, prefix), tensor, print_summary)


def add_zero_fraction_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Any:
    """The share of the elements that are zero."""
    label = f"{_label(tensor, name, prefix)}/Fraction_of_Zero_Values"
    return _add(summary.scalar, label, nn.zero_fraction(tensor), print_summary)


def add_histogram_summaries(tensors: Iterable[Any], prefix: str | None = None) -> list[Any]:
    """`add_histogram_summary` of each tensor."""
    return [add_histogram_summary(tensor, None, prefix) for tensor in tensors]


def add_image_summaries(tensors: Iterable[Any], prefix: str | None = None) -> list[Any]:
    """`add_image_summary` of each tensor."""
    return [add_image_summary(tensor, None, prefix) for tensor in tensors]


def add_scalar_summaries(
    tensors: Iterable[Any], prefix: str | None = None, print_summary: bool = False
) -> list[Any]:
    """`add_scalar_summary` of each tensor."""
    return [add_scalar_summary(tensor, None, prefix, print_summary) for tensor in tensors]


def add_zero_fraction_summaries(tensors: Iterable[Any], prefix: str | None = None) -> list[Any]:
    """`add_zero_fraction_summary` of each tensor."""
    return [add_zero_fraction_summary(tensor, None, prefix) for tensor in tensors]
