"""tf.contrib.framework.nest: tf.nest, and the functions that stop at a shallower structure."""

from collections.abc import Callable
from typing import Any

from numbatf.graph.nest import (
    _children,
    assert_same_structure,
    flatten,
    is_nested,
    map_structure,
    pack_sequence_as,
)

__all__ = [
    "assert_same_structure",
    "assert_shallow_structure",
    "flatten",
    "flatten_up_to",
    "is_nested",
    "is_sequence",
    "map_structure",
    "map_structure_up_to",
    "pack_sequence_as",
]

is_sequence = is_nested


def flatten_up_to(shallow_tree: Any, input_tree: Any) -> list[Any]:
    """The parts of `input_tree` that stand where `shallow_tree` has its leaves."""
    guides, parts = _children(shallow_tree, False), _children(input_tree, False)
    if guides is None:
        return [input_tree]
    if parts is None:
        raise TypeError(f"Expected a structure like {shallow_tree!r}, but got {input_tree!r}")
    if len(guides) != len(parts) or (
        isinstance(shallow_tree, dict) and set(shallow_tree) != set(input_tree)
    ):
        raise ValueError(f"{input_tree!r} does not have the items of {shallow_tree!r}")
    return [leaf for pair in zip(guides, parts, strict=True) for leaf in flatten_up_to(*pair)]


def assert_shallow_structure(shallow_tree: Any, input_tree: Any) -> None:
    """Raises an error unless `input_tree` is `shallow_tree` with anything for its leaves."""
    flatten_up_to(shallow_tree, input_tree)


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any) -> Any:
    """As `map_structure`, going no deeper than `shallow_tree` does."""
    rows = zip(*(flatten_up_to(shallow_tree, each) for each in inputs), strict=True)
    return pack_sequence_as(shallow_tree, [func(*row) for row in rows])
