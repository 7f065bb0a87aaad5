"""slim.model_analyzer: the sizes of a model's variables and activations."""

from collections.abc import Iterable
from typing import Any

from numbatf.graph.graph import Graph


def tensor_description(var: Any) -> str:
    """The dtype and shape, as in "(float32 3x4)"."""
    return f"({var.dtype.name} {'x'.join(map(str, var.shape))})"


def _size(tensor: Any) -> int:
    return tensor.shape.num_elements() or 0


def _show(title: str, lines: Iterable[str]) -> None:
    print("-" * 9, title, "-" * 9, *lines, sep="\n")


def analyze_ops(graph: Graph, print_info: bool = False) -> int:
    """How many elements all the ops' outputs have, where their shapes are known."""
    sizes = {op: sum(map(_size, op.outputs)) for op in graph.get_operations()}
    if print_info:
        shapes = {
            op: ", ".join(tensor_description(y) for y in op.outputs if y.shape) for op in sizes
        }
        lines = (f"{op.name} \t-> {shapes[op]} [{size}]" for op, size in sizes.items())
        _show("Operations: name -> (type shapes) [size]", lines)
    return sum(sizes.values())


def analyze_vars(variables: Iterable[Any], print_info: bool = False) -> tuple[int, int]:
    """How many elements and how many bytes the variables have."""
    rows = [(item, _size(item), _size(item) * item.dtype.size) for item in variables]
    elements, nbytes = sum(row[1] for row in rows), sum(row[2] for row in rows)
    if print_info:
        lines = [f"{item.name} {tensor_description(item)} [{n}, bytes: {b}]" for item, n, b in rows]
        lines += [f"Total size of variables: {elements}", f"Total bytes of variables: {nbytes}"]
        _show("Variables: name (type shape) [size]", lines)
    return elements, nbytes
