"""Sparse updates, which add up repeated rows themselves here, but not in TensorFlow."""

from typing import Any

from numbatf.graph import dtypes
from numbatf.graph.tensor import Operation


def expand(op: Operation, node: Any, graph: Any) -> None:
    """If `op` is a sparse update, puts the ops that add up its rows in front of its `node`."""
    if not op.type.startswith("SparseApply"):
        return
    at = [argument.name for argument in op.definition.inputs].index("indices")
    if op.inputs[at].op.type == "Unique":
        return
    rows, indices = node.input[at - 1 : at + 1]
    index, count = node.attr["Tindices"].type, dtypes.int32.as_datatype_enum

    def add(kind: str, *inputs: str, **types: int) -> str:
        added = graph.node.add(name=f"{node.name}/{kind}", op=kind, input=inputs)
        for key, dtype in types.items():
            added.attr[key].type = dtype
        return added.name

    distinct = add("Unique", indices, T=index, out_idx=count)
    size = add("Size", distinct, T=index, out_type=count)
    types = {"T": node.attr["T"].type, "Tindices": count, "Tnumsegments": count}
    sums = add("UnsortedSegmentSum", rows, f"{distinct}:1", size, **types)
    node.input[at - 1 : at + 1] = sums, distinct
