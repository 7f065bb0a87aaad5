"""Turns the node of a dataset's op into the one that TensorFlow 1.15 would have written."""

import hashlib
from typing import Any

from numbatf.data.running import batching, consuming, mapping, packing, sources
from numbatf.data.running.functions import VARIABLE_HANDLE, Function, function_keys
from numbatf.data.running.records import DATASET_OPS
from numbatf.formats import attributes, messages
from numbatf.formats.flattening import REWRITES
from numbatf.formats.function_defs import FunctionWriter, slot_of
from numbatf.formats.raising.nodes import STANDS_FOR
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.tensor import Operation, Tensor

_NEWER = "log_warning", "rerandomize_each_iteration", "stop_on_empty_dataset"  # than 1.15
_READERS = sources.FIXED_RECORDS, sources.TEXT_LINES, sources.TF_RECORDS


def _set(node: Any, op: Operation, **attrs: Any) -> None:
    for key, value in attrs.items():
        node.attr.pop(key, None)
        if value is not None:
            attributes.write(node.attr[key], op, key, value)


def _dtype(x: Tensor) -> DType:
    return x.dtype.base_dtype


def _disguise(node: Any, op: Operation, kind: str, **attrs: Any) -> None:
    """Makes the node another kind of op, which numbatf alone reads as what it was."""
    for key in [key for key in node.attr if key[0] != "_"]:
        node.attr[f"{STANDS_FOR}_{key}"].CopyFrom(node.attr[key])
        del node.attr[key]
    node.op = kind
    _set(node, op, **{STANDS_FOR: op.type}, **attrs)


def _private(op: Operation, node: Any, graph: Any, library: Any) -> None:
    """TensorFlow loads this, and fails only if it is run."""
    types = {"Tin": list(map(_dtype, op.inputs)), "Tout": [y.dtype for y in op.outputs]}
    _disguise(node, op, "PyFunc", token=f"numbatf{op.type}", **types)


def _variable(op: Operation, node: Any, graph: Any, library: Any) -> None:
    """A function cannot take a reference. As in TensorFlow, it gets the value at the start."""
    ref, name = op.inputs[0], f"{node.name}/copy"
    handle = graph.node.add(name=name, op="VarHandleOp")
    _set(handle, op, dtype=ref.dtype.base_dtype, shape=ref.shape, shared_name=name)
    copy = graph.node.add(name=f"{name}/Assign", op="AssignVariableOp", input=[name, *node.input])
    _set(copy, op, dtype=ref.dtype.base_dtype)
    node.op, node.input[:] = "Identity", [name, f"^{copy.name}"]
    _set(node, op, T=dtypes.resource)


def _pack(op: Operation, node: Any, graph: Any, library: Any) -> None:
    if op.attrs["layout"] != "sparse":
        return _private(op, node, graph, library)
    kind = "SerializeManySparse" if op.attrs["rows"] else "SerializeSparse"
    _disguise(node, op, kind, T=_dtype(op.inputs[1]), out_type=dtypes.variant)


def _unpack(op: Operation, node: Any, graph: Any, library: Any) -> None:
    if op.attrs["layout"] != "sparse":
        return _private(op, node, graph, library)
    _disguise(node, op, "DeserializeSparse", dtype=op.outputs[1].dtype, Tserialized=dtypes.variant)


def _write(function: Function, library: Any, name: str) -> None:
    writer = FunctionWriter(library, name, may_call_python=True)
    for x in (*function.parameters, *function.values):
        writer.argument(slot_of(x), x)
    for x in function.variables:
        writer.variable(x)
    writer.ops(function.needs.ops, function.results)
    writer.finish([(writer.value(y), slot_of(y)) for y in function.results])


def _written(function: Function, library: Any) -> str:
    """The name of the function in the library, which follows from its contents."""
    _write(function, draft := messages.FunctionDefLibrary(), "draft")
    name = f"dataset_{hashlib.sha256(draft.SerializeToString(deterministic=True)).hexdigest()[:12]}"
    if all(other.signature.name != name for other in library.function):
        _write(function, library, name)
    return name


def _add_functions(op: Operation, node: Any, library: Any) -> None:
    """Names the op's functions, and lists the types of what each captures."""
    keys, end = function_keys(op), len(op.inputs)
    _set(node, op, Targuments=None)
    for key in reversed(keys):
        own = op.attrs[key]
        node.attr[key].func.name = _written(own, library)
        start = end - len(own.values) - len(own.variables)
        if key != "dataset_factory":
            listing = f"T{key}_other_arguments" if len(keys) > 1 else "Targuments"
            _set(node, op, **{listing: list(map(_dtype, op.inputs[start:end]))})
        end = start
    if op.definition in (mapping.SCAN, consuming.REDUCE):
        _set(node, op, Tstate=list(map(_dtype, op.inputs[1:end])))


def _captures_first(op: Operation, node: Any, count: int, kept: int) -> None:
    """Moves the `count` inputs after the first behind the captured ones, and keeps `kept`."""
    names, end = list(node.input), len(op.inputs)
    node.input[:end] = [names[0], *names[1 + count : end], *names[1 : 1 + kept]]


def _dataset(op: Operation, node: Any, graph: Any, library: Any) -> None:
    kind = op.definition
    _add_functions(op, node, library)
    _set(node, op, **{key: None for key in _NEWER if not op.attrs.get(key)})
    if kind in _READERS:
        _set(node, op, output_types=None, output_shapes=None)
    elif kind in (sources.TENSORS, sources.SLICES):
        _set(node, op, output_types=None)
    elif kind is batching.PADDED_BATCH:
        types = op.attrs["output_types"]
        _set(node, op, T=None, output_types=None, Toutput_types=types, N=len(types))
    elif kind is mapping.PARALLEL_MAP:
        narrow = graph.node.add(name=f"{node.name}/Cast", op="Cast", input=[node.input[1]])
        _set(narrow, op, SrcT=dtypes.int64, DstT=dtypes.int32)
        node.input[1] = narrow.name
        _captures_first(op, node, 1, 1)
    elif kind is mapping.INTERLEAVE:
        node.op = "ParallelInterleaveDatasetV2" if op.attrs["parallel"] else node.op
        _captures_first(op, node, 3, 2 + op.attrs["parallel"])
        _set(node, op, parallel=None)
    elif kind is batching.UNBATCH:
        _set(node, op, rows=None)
    elif kind is mapping.GROUP_BY_REDUCER:
        node.op = f"Experimental{node.op}"
    for key in [key for key in node.attr if key.startswith("own_")]:
        del node.attr[key]


REWRITES.update((name, _private if name[0] == "_" else _dataset) for name in DATASET_OPS)
REWRITES.update(
    {
        consuming.ONE_SHOT.name: _dataset,
        consuming.REDUCE.name: _dataset,
        consuming.HAS_NEXT.name: _private,
        consuming.NEW_ITERATOR.name: _private,
        consuming.RETYPE.name: _private,
        sources.GENERATOR.name: _private,
        VARIABLE_HANDLE.name: _variable,
        packing.PACK.name: _pack,
        packing.UNPACK.name: _unpack,
    }
)
