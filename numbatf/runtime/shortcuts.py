"""Brings a picture to a common size op by op, where each new size would need a plan.

Planning takes longer than decoding a photo does, and photos come in all sizes. A rule here gives
the bits that a plan would, or raises. Then a plan is made after all, and explains any fault.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from numbatf import ir
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ir.folding import FOLD_LIMIT

Rule = Callable[..., Any]  # of an op and its inputs' arrays
RESIZES: dict[str, Rule] = {}
"""The ops that are worth a shortcut, by type. Their own modules add them.

Such a rule may also be given the array to write to.
"""


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError("this is left to a plan")


class Floats:
    """Bytes as float32, perhaps times a factor. A resize converts only those that it samples."""

    def __init__(self, pixels: np.ndarray, factor: np.ndarray | None = None) -> None:
        self.pixels, self.factor = pixels, factor
        self.shape, self.ndim = pixels.shape, pixels.ndim

    def __getitem__(self, index: Any) -> "Floats":
        return Floats(np.asarray(self.pixels[index]), self.factor)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        floats = self.pixels.astype(np.float32)
        return np.asarray(floats if self.factor is None else floats * self.factor)


def _multiply(op: Operation, x: Any, y: Any) -> Any:
    if type(x) is Floats and x.factor is None and type(y) is np.ndarray and not y.ndim:
        return Floats(x.pixels, y)
    return np.asarray(x) * np.asarray(y)


def _cast(op: Operation, x: np.ndarray) -> Any:
    dtype = op.outputs[0].dtype.storage
    if x.dtype == np.uint8 and dtype == np.float32:
        return Floats(x)
    if x.dtype.kind == "f" and dtype.kind in "iu":
        _require(np.iinfo(dtype).min <= x.min() <= x.max() < np.iinfo(dtype).max + 1)
    return x.astype(dtype)


def _on_sizes(function: np.ufunc) -> Rule:
    """A plan may round a product and a sum of pixels as one, which NumPy cannot."""

    def rule(op: Operation, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        _require(max(x.size, y.size) <= 4)
        return function(x, y)

    return rule


def _slice(op: Operation, x: np.ndarray, begin: np.ndarray, size: np.ndarray) -> np.ndarray:
    index = []
    for length, start, count in zip(x.shape, begin.tolist(), size.tolist(), strict=True):
        index.append(slice(start, length if count == -1 else start + count))
        _require(0 <= start <= index[-1].stop <= length)
    return x[tuple(index)]


def _strided_slice(op: Operation, x: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    def has(mask: str, at: int) -> bool:
        return bool(op.attrs[f"{mask}_mask"] >> at & 1)

    index: list[Any] = []
    for at, (start, stop, step) in enumerate(zip(*(p.tolist() for p in parts), strict=True)):
        if has("ellipsis", at) or has("new_axis", at):
            index.append(... if has("ellipsis", at) else None)
        elif has("shrink_axis", at):
            _require(step > 0)
            index.append(start)
        else:
            index.append(
                slice(None if has("begin", at) else start, None if has("end", at) else stop, step)
            )
    return x[tuple(index)]


_ON_SIZES = {
    "Add": np.add,
    "AddV2": np.add,
    "Sub": np.subtract,
    "FloorDiv": np.floor_divide,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "LessEqual": np.less_equal,
}
_RULES: dict[str, Rule] = {
    **{name: _on_sizes(function) for name, function in _ON_SIZES.items()},
    "Assert": lambda op, holds, *evidence: _require(holds.item()),
    "Cast": _cast,
    "ExpandDims": lambda op, x, axis: x[None] if axis == 0 else np.expand_dims(x, axis.item()),
    "Identity": lambda op, x: x,
    "Max": lambda op, x, axes: x.max(tuple(axes.flat), keepdims=op.attrs["keep_dims"]),
    "Min": lambda op, x, axes: x.min(tuple(axes.flat), keepdims=op.attrs["keep_dims"]),
    "Mul": _multiply,
    "Pack": lambda op, *items: np.stack(items, op.attrs["axis"]),
    "RealDiv": lambda op, x, y: np.divide(x, y, dtype=x.dtype),
    "Round": lambda op, x: np.round(x),
    "Shape": lambda op, x: _cast(op, np.array(x.shape)),
    "Slice": _slice,
    "StridedSlice": _strided_slice,
    "Unpack": lambda op, x: list(np.moveaxis(x, op.attrs["axis"], 0)),
}
_KEEP_FLOATS = {"ExpandDims", "Identity", "Mul", "ResizeBilinear", "Shape", "Slice", "StridedSlice"}


def _is_plain(tensor: Tensor) -> bool:
    dtype = tensor.dtype.storage
    return dtype.kind in "biu" or dtype in (np.float32, np.float64)


def rule_of(op: Operation) -> Rule | None:
    """The op's rule, if it has one for these types."""
    is_plain = op.type == "Assert" or all(map(_is_plain, (*op.inputs, *op.outputs)))
    return (_RULES.get(op.type) or RESIZES.get(op.type)) if is_plain else None


def follow(steps: Mapping[Operation, Rule], values: dict[Tensor, Any]) -> bool:
    """Adds the steps' outputs to `values`. Returns False if they need a plan."""
    try:
        with np.errstate(all="raise"):
            for op, rule in steps.items():
                inputs = [values[x] for x in op.inputs]
                found = rule(op, *(inputs if op.type in _KEEP_FLOATS else map(np.asarray, inputs)))
                results = found if isinstance(found, list) else [found] * len(op.outputs)
                for tensor, result in zip(op.outputs, results, strict=True):
                    values.setdefault(
                        tensor, result if type(result) is Floats else np.asarray(result)
                    )
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return False
    return True


class Shortcut:
    """Those resizes in `ops` that have rules all the way from what is at hand, and that way."""

    def __init__(
        self,
        ops: Sequence[Operation],
        live: Sequence[Tensor],
        constants: Mapping[Tensor, ir.Value],
        variables: Collection[Tensor],
        fetches: Sequence[Tensor],
    ) -> None:
        small = {x: value for x, value in constants.items() if value.size <= FOLD_LIMIT}
        self.steps = _way_to_resizes(ops, {*live, *small}.difference(variables))
        self.remaining = [op for op in ops if op not in self.steps]
        later = {*fetches, *(x for op in self.remaining for x in op.inputs)}
        earlier = {x for op in self.steps for x in op.inputs}
        made = [x for op in self.steps for x in op.outputs]
        self.passed = [x for x in dict.fromkeys([*live, *made]) if x in later]
        self._live = live
        self._constants = {x: ir.evaluate(value) for x, value in small.items() if x in earlier}

    def run(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray] | None:
        """The arrays of `passed`, or None if these inputs need a plan."""
        values = self._constants | dict(zip(self._live, arrays, strict=True))
        if not follow(self.steps, values):
            return None
        return [np.asarray(values[x], order="C") for x in self.passed]


def _way_to_resizes(ops: Sequence[Operation], given: set[Tensor]) -> dict[Operation, Rule]:
    rules, pending = {op: rule for op in ops if (rule := rule_of(op))}, set(ops)
    sources: dict[Operation, set[Operation]] = {}
    for op in sorted(ops, key=lambda op: op._id):
        earlier = {x.op for x in op.inputs if x not in given} | (pending & {*op.control_inputs})
        if op in rules and sources.keys() >= earlier:
            sources[op] = earlier
    needed: set[Operation] = set()
    for op in reversed(sources):
        if op in needed or op.type in RESIZES:
            needed |= {op, *sources[op]}
    return {op: rules[op] for op in sources if op in needed}
