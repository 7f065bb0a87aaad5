"""Nests: sequences, mappings and attrs classes of other nests, or leaves.

A mapping's values are taken in the order of its sorted keys. Text is a leaf, and so is a composite
such as a SparseTensor, unless `expand_composites` is set.
"""

import functools
import reprlib
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]


def is_nested(seq: Any) -> bool:
    """Whether `seq` is a structure, and not a leaf."""
    return _nests(type(seq))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def _nests(kind: type) -> bool:
    if issubclass(kind, Sequence | Mapping | MappingView):
        return not issubclass(kind, str | bytes)
    return hasattr(kind, "__attrs_attrs__")


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves, in order. A leaf gives a list of itself."""
    children = _children(structure, expand_composites)
    if children is None:
        return [structure]
    return [leaf for child in children for leaf in flatten(child, expand_composites)]


def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    """The items of `flat_sequence`, arranged as `structure` is."""
    if not is_nested(flat_sequence):
        raise TypeError("flat_sequence must be a sequence")
    count = len(flatten(structure, expand_composites))
    if count != len(flat_sequence):
        raise ValueError(
            f"Could not pack sequence. The structure has {count} leaves, but flat_sequence has "
            f"{len(flat_sequence)} items. Structure: {reprlib.repr(structure)}"
        )
    return _pack(structure, iter(flat_sequence), expand_composites)


def map_structure(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """`func` of the matching leaves of the structures, arranged as the first is.

    It takes `check_types` and `expand_composites` by keyword.
    """
    if not callable(func):
        raise TypeError(f"func must be callable, got: {func}")
    if not structure:
        raise ValueError("Must provide at least one structure")
    check_types, expand = kwargs.pop("check_types", True), kwargs.pop("expand_composites", False)
    if kwargs:
        raise ValueError(f"Unknown keyword arguments: {', '.join(kwargs)}")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand)
    rows = zip(*(flatten(each, expand) for each in structure), strict=True)
    return _pack(structure[0], iter([func(*row) for row in rows]), expand)


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raises ValueError if two nests differ in form, and TypeError if in their containers."""

    def differ(kind: type[Exception], a: Any, b: Any, how: str) -> Exception:
        return kind(
            f"The two structures don't have the same nested structure: {reprlib.repr(a)} and "
            f"{reprlib.repr(b)} {how}.\nFirst structure: {nest1!r}\nSecond structure: {nest2!r}"
        )

    pending = [(nest1, nest2)]
    while pending:
        a, b = pending.pop()
        left, right = _children(a, expand_composites), _children(b, expand_composites)
        if left is None and right is None:
            continue
        if left is None or right is None:
            raise differ(ValueError, a, b, "are a leaf and a structure")
        if (check_types or not is_nested(a) or not is_nested(b)) and _kind(a) != _kind(b):
            raise differ(TypeError, a, b, "have different types")
        if check_types and isinstance(a, Mapping) and set(a) != set(b):
            raise differ(ValueError, a, b, "have different keys")
        if len(left) != len(right):
            raise differ(ValueError, a, b, "have different lengths")
        pending += zip(left[::-1], right[::-1], strict=True)


def _kind(nest: Any) -> Any:
    """What must agree for two containers to count as being of one type."""
    if isinstance(nest, tuple) and hasattr(nest, "_fields"):
        return type(nest).__name__, nest._fields
    return Mapping if isinstance(nest, Mapping) else list if isinstance(nest, list) else type(nest)


def _sorted_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError:
        raise TypeError("nest only supports dicts with sortable keys.") from None


def _children(nest: Any, expand_composites: bool) -> list[Any] | None:
    if type(nest) in (tuple, list):
        return list(nest)
    if not is_nested(nest):
        expands = expand_composites and hasattr(nest, "_components")
        return list(nest._components()) if expands else None
    if isinstance(nest, Mapping):
        return [nest[key] for key in _sorted_keys(nest)]
    if hasattr(nest, "__attrs_attrs__"):
        return [getattr(nest, field.name) for field in nest.__attrs_attrs__]
    return list(nest)


def _pack(nest: Any, leaves: Iterator[Any], expand_composites: bool) -> Any:
    children = _children(nest, expand_composites)
    if children is None:
        return next(leaves)
    return rebuilt(nest, [_pack(child, leaves, expand_composites) for child in children])


def rebuilt(nest: Any, items: list[Any]) -> Any:
    """A container like `nest`, with these children."""
    kind: Any = type(nest)
    if kind in (tuple, list):
        return kind(items)
    if not is_nested(nest):
        # A composite's constructor takes its components in order.
        return nest._with_components(items) if hasattr(nest, "_with_components") else kind(*items)
    if isinstance(nest, Mapping):
        values = dict(zip(_sorted_keys(nest), items, strict=True))
        factory = [nest.default_factory] if hasattr(nest, "default_factory") else []
        return kind(*factory, {key: values[key] for key in nest})
    if hasattr(nest, "_fields") or hasattr(nest, "__attrs_attrs__"):
        return kind(*items)
    return items if isinstance(nest, MappingView | range) else kind(items)
