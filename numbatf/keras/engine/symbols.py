"""Symbolic tensors: what layers are called on while a functional model is being made.

In graph mode they are the graph's own tensors. Otherwise they are KerasTensors, of a graph that
never runs, and a layer's outputs are found by tracing its call in a graph that is thrown away.
"""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, nest
from numbatf.graph.functions import FuncGraph
from numbatf.graph.graph import Graph
from numbatf.graph.shapes import Dimension, TensorShape
from numbatf.graph.specs import TensorSpec
from numbatf.graph.tensor import Operation, Tensor
from numbatf.keras.engine import state

_ADVICE = (
    "A KerasTensor has no value: it only stands for one while a functional model is being made. "
    "Pass it to layers or tf functions, or move this code into the `call` of a Layer subclass."
)


class KerasTensor(Tensor):
    """The result of `Input`, or of a layer or a tf function that was given such a result."""

    _is_keras_symbol = True

    @property
    def name(self) -> str:
        return self.op.name

    @property
    def type_spec(self) -> TensorSpec:
        is_input = hasattr(self, "_keras_history") and self.node.is_input
        return TensorSpec(self.shape, self.dtype, self.name if is_input else None)

    @property
    def node(self) -> Any:
        layer, index, _ = self._keras_history  # type: ignore[attr-defined]
        return layer._inbound_nodes[index]

    @property
    def numpy(self) -> NoReturn:
        raise AttributeError(f"{self!r} has no `numpy`. {_ADVICE}")

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self!r} cannot be used as a bool. {_ADVICE}")

    def _refuse_numpy(self) -> NoReturn:
        raise TypeError(f"{self!r} cannot be given to NumPy. {_ADVICE}")

    def __iter__(self) -> Any:
        if not self.sizes or self.sizes[0] is None:
            raise TypeError(f"{self!r} cannot be iterated over: its first size is unknown")
        return (self[at] for at in range(self.sizes[0]))

    def __repr__(self) -> str:
        history = getattr(self, "_keras_history", None)
        origin = f" (created by layer '{history.layer.name}')" if history else ""
        return f"<KerasTensor: shape={self.shape} dtype={self.dtype.name}{origin}>"

    def __str__(self) -> str:
        history = getattr(self, "_keras_history", None)
        origin = f", description=\"created by layer '{history.layer.name}'\"" if history else ""
        return f"KerasTensor(type_spec={self.type_spec}, name='{self.name}'{origin})"


class _SymbolGraph(Graph):
    """It forgets its ops, so that a model which is dropped takes its weights with it."""

    is_symbolic = True

    def __init__(self) -> None:
        super().__init__()
        self.standing_for = weakref.WeakValueDictionary()  # type: ignore[assignment]

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        return name

    def _record(self, *arguments: Any) -> Operation:
        with self._lock:
            op = super()._record(*arguments)
            self._operations.clear()
        for tensor in op.outputs:
            tensor.__class__ = KerasTensor
        return op

    def release(self, tensor: Tensor) -> NoReturn:
        raise TypeError(f"{tensor!r} is used outside its model. {_ADVICE}")


_GRAPH = _SymbolGraph()


def scope_name(name: str) -> str:
    """A layer's name, which may be any text, as a name scope's."""
    return re.sub(r"^[_\-/]|[^A-Za-z0-9_.\-/]|/$", ".", name)


def map_shapes(function: Callable[[TensorShape], Any], shapes: Any) -> Any:
    """`function` of each shape in a nest, where a list or tuple of sizes is one shape."""
    if isinstance(shapes, dict):
        return {key: map_shapes(function, item) for key, item in shapes.items()}
    if isinstance(shapes, list | tuple) and not all(
        isinstance(size, int | np.integer | Dimension | None) for size in shapes
    ):
        return nest.rebuilt(shapes, [map_shapes(function, item) for item in shapes])
    return function(TensorShape(shapes))


def placeholder(shape: Any, dtype: Any, name: str, sparse: bool, ragged: bool) -> Any:
    """A placeholder in the default graph."""
    shape, name = TensorShape(shape), scope_name(name)
    if sparse:
        made = ops.sparse_placeholder(dtype, shape.sizes, name)
        made.set_shape(shape)
        return made
    if not ragged:
        return ops.placeholder(dtype, shape, name)
    from numbatf.ops.uneven.tensors import RaggedTensor

    sizes = shape.as_list()
    rank = max([1, *(axis for axis, size in enumerate(sizes) if size is None)])
    values = ops.placeholder(dtype, [None, *sizes[rank + 1 :]], name)
    splits = [ops.placeholder(dtypes.int64, [None], f"{name}_splits") for _ in range(rank)]
    return RaggedTensor.from_nested_row_splits(values, splits, validate=False)


def _symbol(shape: Any, dtype: Any, name: str, sparse: bool = False, ragged: bool = False) -> Any:
    with _GRAPH.entered():
        made = placeholder(shape, dtype, name, sparse, ragged)
    made._is_keras_symbol = True
    if isinstance(made, Tensor):
        made.op.name = name
    return made


def new_input(shape: Any, dtype: Any, name: str, sparse: bool, ragged: bool) -> Any:
    """The tensor of an InputLayer."""
    return (placeholder if state.in_graph_mode() else _symbol)(shape, dtype, name, sparse, ragged)


def for_shapes(shapes: Any, dtype: Any, name: str) -> Any:
    """KerasTensors of a nest of shapes."""
    return map_shapes(lambda shape: _symbol(shape, dtype, name), shapes)


def _like(tensor: Any, make: Callable[..., Any], name: str) -> Any:
    """What `make` gives for the kind, shape and dtype of a tensor, and likewise of its mask."""
    kind = isinstance(tensor, ops.SparseTensor), hasattr(tensor, "row_splits")
    made = make(tensor.shape, tensor.dtype.base_dtype, name, *kind)
    if (mask := getattr(tensor, "_keras_mask", None)) is not None:
        made._keras_mask = _like(mask, make, f"{name}_mask")
    return made


def distinct(outputs: Any) -> Any:
    """A layer's outputs in graph mode, with a copy for each that is already another call's."""

    def own(x: Any) -> Any:
        if not (hasattr(x, "_keras_history") or isinstance(x, ops.Variable) or id(x) in seen):
            seen.add(id(x))
            return x
        copy: Any = ops.identity(x)
        copy._keras_mask = getattr(x, "_keras_mask", None)
        return copy

    seen: set[int] = set()
    return nest.map_structure(
        lambda x: own(x) if isinstance(x, Tensor | ops.Variable) else x, outputs
    )


def infer(function: Callable[..., Any], arguments: tuple[Any, ...], name: str) -> Any:
    """KerasTensors like what `function(*arguments)` gives."""
    with FuncGraph(name).entered(), state.setting(layers=[], stepping=True):
        outputs = function(
            *nest.map_structure(
                lambda x: _like(x, placeholder, "Placeholder") if state.is_symbol(x) else x,
                arguments,
            )
        )

    def symbol(x: Any) -> Any:
        if not (ops.is_tensor(x) or hasattr(x, "_components")):
            return x
        return _like(x, _symbol, f"{x.op.name if type(x) is Tensor else name}:0")

    return nest.map_structure(symbol, outputs)


def traceable(call: Callable[..., Any]) -> Callable[..., Any]:
    """A program's method, with its `if` and loops on tensors made into ops where that is done."""
    if state.in_graph_mode() and not state.calls.stepping:
        return call
    from numbatf.eager.autograph import converted

    return converted(call)
