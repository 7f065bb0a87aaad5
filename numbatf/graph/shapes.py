"""Dimension and TensorShape: sizes that may be unknown while a graph is built."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, overload

from numbatf.graph import behaviour, sizes
from numbatf.graph.sizes import Shape


def _arithmetic(function: Callable[[int, int], int], swapped: bool = False) -> Any:
    def method(self: Dimension, other: Any) -> Any:
        try:
            pair = self.value, Dimension(other).value
        except (TypeError, ValueError):
            return NotImplemented
        left, right = pair[::-1] if swapped else pair
        return Dimension(None if left is None or right is None else function(left, right))

    return method


def _comparison(function: Callable[[int, int], bool]) -> Any:
    def method(self: Dimension, other: Any) -> Any:
        try:
            right = Dimension(other).value
        except (TypeError, ValueError):
            return NotImplemented
        return None if self.value is None or right is None else function(self.value, right)

    return method


def _size(value: Any) -> int | None:
    if type(value) is int and value >= 0:
        return value
    if value is None or isinstance(value, Dimension):
        return dimension_value(value)
    size = int(value) if isinstance(value, float | str) or hasattr(value, "__array__") else value
    if not isinstance(value, str) and size != value:
        raise ValueError(f"Ambiguous dimension: {value}")
    size = operator.index(size)
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0")
    return size


class Dimension:
    """One size of a shape, or None. Arithmetic with an unknown size gives an unknown size."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value: int | None = _size(value)

    def is_compatible_with(self, other: Any) -> bool:
        size = _size(other)
        return self.value is None or size is None or self.value == size

    def assert_is_compatible_with(self, other: Any) -> None:
        self.merge_with(other)

    def merge_with(self, other: Any) -> Dimension:
        return Dimension(sizes.merge_size(self.value, _size(other)))

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, True)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, True)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError("an unknown Dimension is not an integer; use tf.shape() for its size")
        return self.value

    __int__ = __index__

    def __repr__(self) -> str:
        return f"Dimension({self.value})"

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)


class TensorShape:
    """A tensor's shape, as far as it is known: perhaps not even its rank."""

    __slots__ = ("sizes",)

    def __init__(self, dims: Any) -> None:
        self.sizes: Shape
        if dims is None or isinstance(dims, TensorShape):
            self.sizes = None if dims is None else dims.sizes
        elif hasattr(dims, "unknown_rank"):
            known = (None if dim.size < 0 else dim.size for dim in dims.dim)
            self.sizes = None if dims.unknown_rank else tuple(known)
        else:
            try:
                items = iter(dims)
            except TypeError:
                items = iter([dims])
            self.sizes = tuple(map(_size, items))

    @property
    def rank(self) -> int | None:
        return sizes.rank(self.sizes)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self.sizes is None else [Dimension(size) for size in self.sizes]

    def as_list(self) -> list[Any]:
        return list(self._known_rank("as_list()"))

    def as_proto(self) -> Any:
        from numbatf.formats import tensors

        return tensors.shape_proto(self.sizes)

    def is_fully_defined(self) -> bool:
        return sizes.is_known(self.sizes)

    def num_elements(self) -> int | None:
        return math.prod(self.sizes) if sizes.is_known(self.sizes) else None

    def merge_with(self, other: Any) -> TensorShape:
        return TensorShape(sizes.merge(self.sizes, TensorShape(other).sizes))

    def concatenate(self, other: Any) -> TensorShape:
        tail = TensorShape(other).sizes
        return TensorShape(None if self.sizes is None or tail is None else self.sizes + tail)

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        return TensorShape(sizes.relax(self.sizes, TensorShape(other).sizes))

    def is_subtype_of(self, other: Any) -> bool:
        """Whether it says all that the other shape does, and perhaps more."""
        return self.most_specific_compatible_shape(other).sizes == TensorShape(other).sizes

    def with_rank(self, rank: int) -> TensorShape:
        return TensorShape(sizes.with_rank(self.sizes, rank, "the shape"))

    def with_rank_at_least(self, rank: int) -> TensorShape:
        return TensorShape(sizes.with_rank_at_least(self.sizes, rank, "the shape"))

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self.sizes is not None and len(self.sizes) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def is_compatible_with(self, other: Any) -> bool:
        return sizes.compatible(self.sizes, TensorShape(other).sizes)

    def assert_is_compatible_with(self, other: Any) -> None:
        self.merge_with(other)

    def assert_has_rank(self, rank: int) -> None:
        self.with_rank(rank)

    def assert_same_rank(self, other: Any) -> None:
        rank = TensorShape(other).rank
        if rank is not None:
            self.with_rank(rank)

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def _known_rank(self, use: str) -> tuple[int | None, ...]:
        if self.sizes is None:
            raise ValueError(f"{use} is not defined on a shape of unknown rank")
        return self.sizes

    @overload
    def __getitem__(self, key: int) -> Any: ...
    @overload
    def __getitem__(self, key: slice) -> TensorShape: ...
    def __getitem__(self, key: int | slice) -> Any:
        if not isinstance(key, slice):
            size = None if self.sizes is None else self.sizes[key]
            return size if behaviour.int_dimensions else Dimension(size)
        if self.sizes is not None:
            return TensorShape(self.sizes[key])
        if key.step is not None:
            raise ValueError("a shape of unknown rank cannot be sliced with a step")
        start = key.start or 0
        unknown = key.stop is None or start < 0 or key.stop < 0
        return TensorShape(None if unknown else [None] * (key.stop - start))

    def __iter__(self) -> Iterator[Any]:
        known = self._known_rank("iteration")
        return iter(known) if behaviour.int_dimensions else map(Dimension, known)

    def __len__(self) -> int:
        return len(self._known_rank("len()"))

    def __bool__(self) -> bool:
        return self.sizes is not None

    def __add__(self, other: Any) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        try:
            theirs = TensorShape(other).sizes
        except (TypeError, ValueError):
            return NotImplemented
        # As with Dimension, two unknown sizes are not known to be equal.
        is_sure = behaviour.int_dimensions or theirs is None or None not in theirs
        return self.sizes == theirs and is_sure

    def __hash__(self) -> int:
        return hash(self.sizes)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self.sizes,)

    def __repr__(self) -> str:
        plain = behaviour.int_dimensions and self.sizes is not None
        return f"TensorShape({self.as_list() if plain else self.dims})"

    def __str__(self) -> str:
        return sizes.text(self.sizes)


def dimension_value(dimension: Any) -> Any:
    """The int or None in a Dimension. Anything else is returned as it is."""
    return dimension.value if isinstance(dimension, Dimension) else dimension


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """`shape[index]` as a Dimension, under either version's behaviour."""
    return Dimension(shape[index])
