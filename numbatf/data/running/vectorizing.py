"""Rebuilds a function of one element as a function of many, which lie along a new first axis."""

from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import sizes
from numbatf.graph.graph import Graph
from numbatf.graph.static import get_static_value
from numbatf.graph.tensor import Operation, Tensor
from numbatf.parsing.example_ops import PARSE

# With more axes in their first input, these do the same to each row.
_ROW_BY_ROW = """
    Abs AsString Bitcast Cast Ceil CheckNumerics Cos DecodeBase64 DecodeCSV DecodePaddedRaw
    DecodeRaw Exp Expm1 Floor Identity IsFinite IsInf IsNan Log Log1p LogicalNot Neg Reciprocal Relu
    Rint Round Rsqrt Sigmoid Sign Sin Softmax Sqrt Square StaticRegexFullMatch StaticRegexReplace
    StopGradient StringLength StringLower StringStrip StringToHashBucketFast StringToNumber
    StringUpper Tanh
"""

_RULES: dict[str, Callable[..., Any]] = {}


class _Declined(Exception):
    """The function must take its elements one by one."""


class _Twin:
    def __init__(self, parameters: Sequence[Tensor], captures: Sequence[Tensor]) -> None:
        self.varying = set(parameters)
        self.new = {x: ops.placeholder(x.dtype, [None, *_shape(x)]) for x in parameters}
        self.new.update((x, ops.placeholder(x.dtype, x.shape)) for x in captures)
        self.arguments = list(self.new.values())
        self.count = ops.shape(self.arguments[0])[:1]

    def add(self, op: Operation) -> None:
        if op.definition.stateful or op.control_inputs:
            raise _Declined
        if self.varying.isdisjoint(op.inputs):
            results = _like(op, *(self.new[x] for x in op.inputs))
        elif op.type == "Shape":
            results = ops.shape(self.rows(op.inputs[0]), out_type=op.outputs[0].dtype)[1:]
        else:
            shape_rule = op.definition.shape_rule
            broadcasts = shape_rule is not None and shape_rule.function is sizes.broadcast
            rule = _broadcasting if broadcasts else _RULES.get(op.type)
            if rule is None:
                raise _Declined
            results = rule(self, op, *op.inputs)
            self.varying.update(op.outputs)
        listed = results if isinstance(results, list) else [results]
        self.new.update(zip(op.outputs, listed, strict=True))

    def rows(self, x: Tensor) -> Tensor:
        """`x` for each element."""
        new = self.new[x]
        if x in self.varying:
            return new
        return ops.broadcast_to(new, ops.concat([self.count, ops.shape(new)], 0))

    def fixed(self, *tensors: Tensor) -> list[Tensor]:
        """Tensors that must be the same for all the elements."""
        if not self.varying.isdisjoint(tensors):
            raise _Declined
        return [self.new[x] for x in tensors]


def on_rows(
    needed: Sequence[Operation],
    parameters: Sequence[Tensor],
    captures: Sequence[Tensor],
    results: Sequence[Tensor],
) -> tuple[list[Tensor], list[Tensor]] | None:
    """The twin's arguments and results, in a graph of its own. None if an op has no rule."""
    with Graph().as_default():
        try:
            twin = _Twin(parameters, captures)
            for op in needed:
                twin.add(op)
            return twin.arguments, [twin.rows(y) for y in results]
        except (_Declined, ValueError):  # shapes that only a run of one element would find wrong
            return None


def _shape(x: Tensor) -> tuple[Any, ...]:
    if x.sizes is None:
        raise _Declined
    return x.sizes


def _like(op: Operation, *inputs: Any, **changed: Any) -> Any:
    attrs = {key: op.attrs[key] for key in op.definition.attrs}
    return op.definition(*op.definition.grouped(inputs), **{**attrs, **changed})


def _moved(axis: Any) -> Any:
    """An axis, or several, with one more before them."""
    axis = get_static_value(axis)
    if axis is None:
        raise _Declined
    return axis + (axis >= 0)


def _rule(names: str) -> Callable[[Callable[..., Any]], None]:
    return lambda rule: _RULES.update(dict.fromkeys(names.split(), rule))


def _broadcasting(twin: _Twin, op: Operation, *inputs: Tensor) -> Any:
    rank = max(len(_shape(x)) for x in inputs)
    aligned = [
        twin.new[x][(slice(None), *[None] * (rank - len(_shape(x))))]
        if x in twin.varying and len(_shape(x)) < rank
        else twin.new[x]
        for x in inputs
    ]
    return _like(op, *aligned)


_rule("ClipByValue SelectV2")(_broadcasting)


@_rule(_ROW_BY_ROW)
def _(twin: _Twin, op: Operation, x: Tensor, *others: Tensor) -> Any:
    if op.type == "Softmax" and not _shape(x):
        raise _Declined
    return _like(op, twin.rows(x), *twin.fixed(*others))


@_rule("Select AddN")
def _(twin: _Twin, op: Operation, *inputs: Tensor) -> Any:
    if len({len(_shape(x)) for x in inputs}) > 1:
        raise _Declined
    return _like(op, *map(twin.rows, inputs))


@_rule("Reshape")
def _(twin: _Twin, op: Operation, x: Tensor, shape: Tensor) -> Any:
    (new,) = twin.fixed(shape)
    return _like(op, twin.rows(x), ops.concat([ops.cast(twin.count, new.dtype), new], 0))


@_rule("All Any ArgMax ArgMin ExpandDims Max Mean Min Prod ReverseV2 Sum")
def _(twin: _Twin, op: Operation, x: Tensor, axis: Tensor) -> Any:
    if not _shape(x) and op.type != "ExpandDims" and _moved(axis).size:
        raise _Declined
    return _like(op, twin.rows(x), _moved(axis))


@_rule("ConcatV2")
def _(twin: _Twin, op: Operation, *inputs: Tensor) -> Any:
    return _like(op, *map(twin.rows, inputs[:-1]), _moved(inputs[-1]))


@_rule("Pack Unpack")
def _(twin: _Twin, op: Operation, *inputs: Tensor) -> Any:
    return _like(op, *map(twin.rows, inputs), axis=_moved(op.attrs["axis"]))


@_rule("OneHot")
def _(twin: _Twin, op: Operation, x: Tensor, *others: Tensor) -> Any:
    return _like(op, twin.rows(x), *twin.fixed(*others), axis=_moved(op.attrs["axis"]))


@_rule("Squeeze")
def _(twin: _Twin, op: Operation, x: Tensor) -> Any:
    if not op.attrs["squeeze_dims"]:
        raise _Declined
    return ops.squeeze(twin.rows(x), list(map(_moved, op.attrs["squeeze_dims"])))


@_rule("Transpose")
def _(twin: _Twin, op: Operation, x: Tensor, order: Tensor) -> Any:
    return _like(op, twin.rows(x), [0, *_moved(order).tolist()])


@_rule("GatherV2")
def _(twin: _Twin, op: Operation, table: Tensor, indices: Tensor, axis: Tensor) -> Any:
    if _moved(axis) != 1 or op.attrs.get("batch_dims"):
        raise _Declined
    return _like(op, *twin.fixed(table), twin.rows(indices), 0)


@_rule("StridedSlice")
def _(twin: _Twin, op: Operation, x: Tensor, *bounds: Tensor) -> Any:
    pairs = zip((0, 0, 1), twin.fixed(*bounds), strict=True)
    longer = [ops.concat([ops.constant([first], new.dtype), new], 0) for first, new in pairs]
    masks = {
        key: value << 1 | (key in ("begin_mask", "end_mask"))
        for key, value in op.attrs.items()
        if key.endswith("_mask")
    }
    return _like(op, twin.rows(x), *longer, **masks)


@_rule("ParseSingleExample")
def _(twin: _Twin, op: Operation, serialized: Tensor, *defaults: Tensor) -> Any:
    keys, shapes = op.attrs["dense_keys"], op.attrs["dense_shapes"]
    if op.attrs["sparse_keys"] or not all(shape.is_fully_defined() for shape in shapes):
        raise _Declined
    names = ops.constant([], serialized.dtype)
    rest = [names, *(key.encode(errors="surrogateescape") for key in keys), *twin.fixed(*defaults)]
    return PARSE(
        twin.rows(serialized),
        rest,
        Tdense=op.attrs["Tdense"],
        Ndense=len(keys),
        dense_shapes=shapes,
    )
