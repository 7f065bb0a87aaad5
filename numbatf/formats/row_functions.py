"""The ops on buffers of rows, as functions of ordinary ops that TensorFlow can run.

They serve any rank, and trust their indices. numbatf reads a call of one as the op itself.
"""

import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numbatf import ops
from numbatf.formats import attributes, messages, outputs
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.graph import Graph
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ir.rows import UNSHAPED


def _flat(x: Tensor) -> Tensor:
    return ops.reshape(x, [-1])


def _joined(*vectors: Any) -> Tensor:
    return ops.concat(vectors, 0)


def _either(is_first: Tensor, first: Any, second: Any) -> Tensor:
    """One of two vectors, which may differ in length."""
    first, second = (ops.convert_to_tensor(x, dtypes.int32) for x in (first, second))
    taken = ops.cast(is_first, dtypes.int32)
    return _joined(first[: ops.size(first) * taken], second[: ops.size(second) * (1 - taken)])


def _has_any(*tensors: Tensor) -> Tensor:
    return functools.reduce(ops.logical_and, [ops.size(x) > 0 for x in tensors])


def _unwritten(size: Tensor, *, dtype: DType) -> Tensor:
    return ops.fill(_joined([size], UNSHAPED), ops.zeros([], dtype))


def _fit(x: Tensor, shape: Tensor) -> Tensor:
    total = ops.reduce_prod(shape, 0)
    overlaps = ops.logical_and(_has_any(x), total > 0)
    own, wanted = _either(overlaps, ops.shape(x), [0]), _either(overlaps, shape, [total])
    both, origin = ops.minimum(own, wanted), ops.zeros_like(own)
    part = ops.slice(ops.reshape(_flat(x)[: ops.reduce_prod(own, 0)], own), origin, both)
    return ops.reshape(ops.pad(part, ops.stack([origin, wanted - both], 1)), shape)


def _read(buffer: Tensor, indices: Tensor, shape: Tensor) -> Tensor:
    places = _either(_has_any(buffer), _flat(indices), ops.zeros([0], dtypes.int32))
    found = _fit(ops.gather(buffer, places), _joined([ops.size(indices)], shape))
    return ops.reshape(found, _joined(ops.shape(indices), shape))


def _spread(shape: Tensor, indices: Tensor, values: Tensor) -> Tensor:
    values = _fit(values, _joined(ops.shape(indices), shape[1:]))
    return ops.unsorted_segment_sum(values, indices, shape[0])


def _stitched(buffer: Tensor, shape: Tensor, indices: Tensor, values: Tensor) -> Tensor:
    values = _fit(values, _joined(ops.shape(indices), shape[1:]))
    return ops.dynamic_stitch([ops.range(shape[0]), indices], [_fit(buffer, shape), values])


def _write(buffer: Tensor, indices: Tensor, values: Tensor, *, grows: bool, ragged: bool) -> Tensor:
    whole, element = ops.shape(buffer), ops.shape(values)[ops.rank(indices) :]
    if ragged:
        # What a branch gives when it is not taken is empty, and of another rank.
        widest = ops.maximum(element, _fit(whole[1:], ops.shape(element)))
        is_absent = ops.logical_and(_has_any(buffer), ops.equal(ops.size(values), 0))
        element = _either(is_absent, whole[1:], widest)
    count = ops.maximum(whole[0], ops.reduce_max(_flat(indices), 0) + 1) if grows else whole[0]
    return _stitched(buffer, _joined([count], element), indices, values)


def _add(x: Tensor, y: Tensor) -> Tensor:
    shape = _either(_has_any(x), ops.shape(x), ops.shape(y))
    shape = ops.maximum(shape, _either(_has_any(y), ops.shape(y), shape))
    return _fit(x, shape) + _fit(y, shape)


def _extents(extents: Tensor, old: Tensor, new: Tensor, indices: Tensor, shape: Tensor) -> Tensor:
    table = ops.stack([new[0], ops.size(shape)])
    filled = _either(_has_any(extents), _flat(_fit(extents, table)), ops.tile(shape, new[:1]))
    places, written = _flat(indices), ops.tile(shape[None], [ops.size(indices), 1])
    return _stitched(ops.reshape(filled, table), table, places, written)


def _element_shape(
    shape: Tensor, extents: Tensor, indices: Tensor, size: Tensor, *, promised: TensorShape
) -> Tensor:
    is_listed, element = _has_any(extents, indices), shape[1:]
    listed = _flat(ops.gather(extents, _flat(indices)[: ops.cast(is_listed, dtypes.int32)]))
    is_blank = ops.equal(ops.reduce_sum(element, 0), 0)
    is_unshaped = ops.logical_and(is_blank, ops.equal(ops.size(element), len(UNSHAPED)))
    stated = [size or 0 for size in promised.sizes or ()]
    return _either(is_listed, listed, _either(is_unshaped, stated, element))


def _lengths(shape: Tensor, extents: Tensor, size: Tensor) -> Tensor:
    listed = _flat(_fit(extents, ops.stack([size, 1])))
    return _either(_has_any(extents), listed, ops.fill([size], shape[1]))


def _join(buffer: Tensor, lengths: Tensor) -> Tensor:
    shape = _either(ops.rank(buffer) > 1, ops.shape(buffer), [0, 0])
    entries = ops.reshape(buffer, _joined([shape[0] * shape[1]], shape[2:]))
    places = ops.where(_flat(ops.range(shape[1]) < _flat(lengths)[:, None]))
    return ops.gather(entries, _flat(places))


def _split(value: Tensor, lengths: Tensor) -> Tensor:
    shape, lengths = ops.shape(value), _flat(lengths)
    offsets = ops.range(ops.maximum(ops.reduce_max(lengths, 0), 0))
    starts = ops.cumsum(lengths, exclusive=True)[:, None]
    is_used = ops.cast(offsets < lengths[:, None], dtypes.int32)
    places = is_used * (starts + offsets) + (1 - is_used) * shape[0]
    return ops.gather(_fit(value, _joined([shape[0] + 1], shape[1:])), places)


FORMULAS: dict[str, Callable[..., Tensor]] = {
    "_AddRows": _add,
    "_ElementShape": _element_shape,
    "_Fit": _fit,
    "_JoinRows": _join,
    "_ReadRows": _read,
    "_RowLengths": _lengths,
    "_SplitRows": _split,
    "_SpreadRows": _spread,
    "_Taken": lambda pred, value, **attrs: ops.identity(value),
    "_UnwrittenRows": _unwritten,
    "_WriteExtents": _extents,
    "_WriteRows": _write,
}

_made: dict[str, Any] = {}


def function_def(op_type: str, inputs: Sequence[DType], attrs: Mapping[str, Any]) -> Any:
    """The FunctionDef for an op with inputs of these types. Its name follows from its contents."""
    own = {key: value for key, value in attrs.items() if key[0] != "_" and key != "source"}
    key = repr((op_type, inputs, own))
    if key not in _made:
        with Graph().as_default() as graph:
            arguments = [ops.placeholder(kind, name=f"x{at}") for at, kind in enumerate(inputs)]
            # TensorFlow inlines these names under the call's, where the graph has others.
            with graph.name_scope("inlined"):
                function = _function_of(graph, arguments, FORMULAS[op_type](*arguments, **own))
        digest = hashlib.sha256(function.SerializeToString(deterministic=True)).hexdigest()
        function.signature.name = f"numbatf{op_type}_{digest[:12]}"
        _made[key] = function
    return _made[key]


def _function_of(graph: Graph, arguments: Sequence[Tensor], result: Tensor) -> Any:
    def name(tensor: Tensor) -> str:
        op = tensor.op
        return (
            op.name if op.type == "Placeholder" else f"{op.name}:{outputs.names_of(op.type)[0]}:0"
        )

    function = messages.FunctionDef(ret={"result": name(result)})
    function.attr["_noinline"].b = True  # or TensorFlow optimizes a copy for each call
    function.signature.output_arg.add(name="result", type=result.dtype.as_datatype_enum)
    for tensor in arguments:
        function.signature.input_arg.add(name=name(tensor), type=tensor.dtype.as_datatype_enum)
    for op in graph.get_operations()[len(arguments) :]:
        node = function.node_def.add(name=op.name, op=op.type, input=map(name, op.inputs))
        attributes.write_all(node, op)
    return function
