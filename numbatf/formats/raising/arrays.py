"""TensorFlow 1's TensorArrays.

There an array is a mutable resource, and a scalar `flow` orders the ops on it. Here the flow is
the array's contents. The array of a gradient, to which writes add, has a flow of `Sums`.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.formats.raising import rows
from numbatf.formats.raising.nodes import Node
from numbatf.formats.raising.rows import Array, Rows
from numbatf.formats.raising.translators import expect, translates
from numbatf.formats.raising.values import Compound, recall, shape_of, within
from numbatf.graph import dtypes
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ops.flow import buffers

WRITES = "TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySplitV3"
ADDITIONS = "Add", "AddV2", "AddN"


class Sums(Compound):
    """The gradient of an array. Any other flow that stands in its place is zero."""

    def __init__(self, buffer: Tensor) -> None:
        self.parts = (buffer,)

    def of(self, parts: Sequence[Tensor]) -> Sums:
        return Sums(*parts)

    def in_place_of(self, other: Any) -> Sums:
        return other if isinstance(other, Sums) else Sums(rows.nothing(self.parts[0].dtype))


class _Handle(Array):
    """An array that is a TensorArray, and not a TensorList."""


class _Gradient(NamedTuple):
    """The handle of an array's gradient."""

    array: Array

    def shape(self) -> Tensor:
        return recall(shape_of(self.array.latest.buffer))

    def buffer(self, flow: Any) -> Tensor:
        zero = Sums(self.array.latest.buffer)
        return buffers.FIT(zero.in_place_of(flow).parts[0], self.shape())

    def read(self, flow: Any, indices: Tensor) -> Tensor:
        whole, array = self.shape(), self.array
        shape = whole[1:]
        if array.ragged:
            extents = recall(array.latest.extents)
            shape = buffers.ELEMENT_SHAPE(whole, extents, indices, whole[0], promised=array.element)
        return buffers.READ(self.buffer(flow), indices, shape)

    def write(self, indices: Tensor, values: Tensor) -> Sums:
        return Sums(buffers.SPREAD(self.shape(), indices, values))


def is_flow(value: Any) -> bool:
    return isinstance(value, Sums) or (isinstance(value, Rows) and isinstance(value.array, _Handle))


def on_flows(node: Node, inputs: Sequence[Any]) -> Any:
    """What an op of arithmetic gives for flows, as it does when gradients are built."""
    sums = [flow.parts[0] for flow in inputs if isinstance(flow, Sums)]
    if node.op in ADDITIONS:
        return Sums(functools.reduce(rows.ADD, sums)) if sums else ops.constant(0.0)
    if node.op == "ZerosLike":
        return ops.constant(0.0)
    if node.op == "Shape":
        return ops.zeros([0], node.get("out_type", dtypes.int32))
    raise TypeError(f"numbatf cannot apply {node.op} to the flow of a TensorArray")


def _rows(flow: Any) -> Rows:
    return expect(flow, Rows, "the flow of a TensorArray")


@translates("TensorArrayV3")
def _(node: Node, size: Tensor) -> list[Any]:
    element, grows = node.get("element_shape", TensorShape(None)), node.get("dynamic_size", False)
    array = _Handle(element, grows, not node.get("identical_element_shapes", False))
    return [array, Rows.unwritten(array, size, node.get("dtype"))]


@translates("TensorArrayGradV3")
def _(node: Node, handle: Any, flow: Any) -> list[Any]:
    return [_Gradient(expect(handle, Array, "a TensorArray, not a gradient's,")), flow]


@translates("TensorArrayReadV3", "TensorArrayGatherV3")
def _(node: Node, handle: Any, indices: Tensor, flow: Any) -> Tensor:
    indices = rows.scalar(indices) if node.op == "TensorArrayReadV3" else rows.vector(indices)
    if isinstance(handle, _Gradient):
        return handle.read(flow, indices)
    return _rows(flow).read(indices, node.get("element_shape", None))


@translates("TensorArrayWriteV3", "TensorArrayScatterV3")
def _(node: Node, handle: Any, indices: Tensor, values: Tensor, flow: Any) -> Compound:
    indices = rows.scalar(indices) if node.op == "TensorArrayWriteV3" else rows.vector(indices)
    return (handle if isinstance(handle, _Gradient) else _rows(flow)).write(indices, values)


@translates("TensorArrayConcatV3")
def _(node: Node, handle: Any, flow: Any) -> list[Tensor]:
    if not isinstance(handle, _Gradient):
        return _rows(flow).concatenated()
    forward = handle.array.latest
    with within(forward.buffer.graph):
        lengths = forward.lengths()
    lengths = recall(lengths)
    return [buffers.JOIN(handle.buffer(flow), lengths), ops.cast(lengths, dtypes.int64)]


@translates("TensorArraySplitV3")
def _(node: Node, handle: Any, value: Tensor, lengths: Tensor, flow: Any) -> Compound:
    if not isinstance(handle, _Gradient):
        return _rows(flow).split(value, lengths)
    pieces = buffers.SPLIT(value, ops.cast(lengths, dtypes.int32))
    return Sums(buffers.FIT(pieces, handle.shape()))


@translates("TensorArraySizeV3")
def _(node: Node, handle: Any, flow: Any) -> Tensor:
    return recall(handle.array.latest.size) if isinstance(handle, _Gradient) else _rows(flow).size


@translates("TensorArrayCloseV3", "StackCloseV2", "StackClose")
def _(node: Node, handle: Any) -> list[Any]:
    return []
