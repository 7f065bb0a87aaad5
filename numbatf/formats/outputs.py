"""In a function, a node's output is "node:name:index", where the index is within a list."""

import functools
import re
from importlib import resources
from typing import Any

from numbatf.graph.convert import REGISTRY


@functools.cache
def _table() -> dict[str, list[str]]:
    text = resources.files(__package__).joinpath("outputs.txt").read_text()
    rows = [entry.split(":") for entry in re.findall(r"^\w.*(?:\n .*)*", text, re.MULTILINE)]
    return {op: names.split() for ops, names in rows for op in ops.split()}


def names_of(op_type: str) -> list[str]:
    """The names of an op's outputs."""
    return _table().get(op_type, ["output"])


def _starts(node: Any) -> dict[str, int]:
    """For each of a NodeDef's named outputs, how many tensors come before it."""
    starts, count = {}, 0
    for entry in names_of(node.op):
        name, _, key = entry.partition("*")
        starts[name] = count
        if not key:
            count += 1
        elif key in node.attr:
            count += node.attr[key].i or len(node.attr[key].list.type)
    return starts


def start_of(node: Any, name: str) -> int | None:
    """The index of the first tensor of a NodeDef's output, or None if that is not known."""
    starts, record = _starts(node), REGISTRY.get(node.op)
    if len(starts) > 1:
        return starts.get(name)
    return None if record and len(record.outputs) > 1 else 0


def reference(node: Any, index: int) -> str:
    """How a function refers to one of a NodeDef's tensors."""
    name, start = [item for item in _starts(node).items() if item[1] <= index][-1]
    return f"{node.name}:{name}:{index - start}"
