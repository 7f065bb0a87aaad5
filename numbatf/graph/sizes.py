"""Shapes as plain tuples, with None for what is unknown: the vocabulary of shape rules."""

import math
from collections.abc import Iterable
from typing import TypeAlias, TypeGuard

from numbatf.graph import behaviour

Size: TypeAlias = int | None
Sizes: TypeAlias = tuple[Size, ...]
Shape: TypeAlias = Sizes | None


def text(shape: Shape) -> str:
    if shape is None:
        return "<unknown>"
    return str(shape) if behaviour.int_dimensions else str(shape).replace("None", "?")


def rank(shape: Shape) -> int | None:
    return None if shape is None else len(shape)


def is_known(shape: Shape) -> TypeGuard[tuple[int, ...]]:
    return shape is not None and None not in shape


def product(shape: Iterable[Size] | None) -> Size:
    factors = None if shape is None else tuple(shape)
    return math.prod(factors) if is_known(factors) else None


def total(terms: Iterable[Size]) -> Size:
    terms = tuple(terms)
    return sum(terms) if is_known(terms) else None


def with_rank(shape: Shape, wanted: int, what: str) -> Sizes:
    if shape is None:
        return (None,) * wanted
    if len(shape) != wanted:
        raise ValueError(f"{what} must have rank {wanted}, but has shape {text(shape)}")
    return shape


def with_rank_at_least(shape: Shape, least: int, what: str) -> Shape:
    if shape is not None and len(shape) < least:
        raise ValueError(f"{what} must have rank {least} or more, but has shape {text(shape)}")
    return shape


def axis(number: int, rank: int) -> int:
    """An axis in range(rank), which `number` may count from the end."""
    if not -rank <= number < rank:
        raise ValueError(f"axis {number} is not in the range [{-rank}, {rank})")
    return number % rank


def merge_size(first: Size, second: Size, what: str = "Dimensions") -> Size:
    if first is not None and second is not None and first != second:
        raise ValueError(f"{what} must be equal, but are {first} and {second}")
    return second if first is None else first


def compatible(first: Shape, second: Shape) -> bool:
    if first is None or second is None:
        return True
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or a is None or b is None for a, b in pairs)


def merge(first: Shape, second: Shape, what: str = "Shapes") -> Shape:
    """All that is known of two shapes that must be the same."""
    if first is None or second is None or first == second:
        return second if first is None else first
    if not compatible(first, second):
        raise ValueError(f"{what} {text(first)} and {text(second)} are incompatible")
    return tuple(b if a is None else a for a, b in zip(first, second, strict=True))


def relax(first: Shape, second: Shape) -> Shape:
    """What is known of a shape that may be either of two."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))


def broadcast(first: Shape, second: Shape) -> Shape:
    if first is None or second is None:
        return None
    if first == second or not second:
        return first
    length, result = max(len(first), len(second)), []
    padded = [(1,) * (length - len(shape)) + shape for shape in (first, second)]
    for a, b in zip(*padded, strict=True):
        if a not in (1, None, b) and b not in (1, None):
            raise ValueError(
                f"Incompatible shapes: {text(first)} and {text(second)} do not broadcast"
            )
        result.append(b if a == 1 or (a is None and b != 1) else a)
    return tuple(result)
