"""Graphs and operations as the messages that TensorFlow reads."""

from collections.abc import Iterable
from typing import Any

from numbatf.formats import attributes, initialized, messages, nests, repeats, versions
from numbatf.graph import dtypes
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor


def version_def() -> Any:
    """The VersionDef of the graphs that we write."""
    return messages.VersionDef(producer=versions.GRAPH_DEF_VERSION)


def graph_def(ops: Iterable[Operation], add_shapes: bool = False) -> Any:
    """A GraphDef of `ops`. With `add_shapes`, each node lists its outputs' static shapes."""
    graph = messages.GraphDef(versions=version_def())
    for op in ops:
        node = graph.node.add()
        _write_node(node, op)
        repeats.expand(op, node, graph)
        if op.type == initialized.TYPE:
            initialized.expand(node, graph)
        elif add_shapes and op.outputs and not op.definition.nests:
            shapes = [tensor.shape for tensor in op.outputs]
            attributes.write(node.attr["_output_shapes"], op, "_output_shapes", shapes)
    return graph


def node_def(op: Operation) -> Any:
    """The NodeDef of one op."""
    node = messages.NodeDef()
    _write_node(node, op)
    return node


def _input_name(tensor: Tensor) -> str:
    return tensor.name if tensor.value_index else tensor.op.name


def _write_node(node: Any, op: Operation) -> None:
    node.name, node.op, node.device = op.name, op.type, op.device
    node.input.extend(map(_input_name, op.inputs))
    node.input.extend(f"^{name}" for name in sorted(item.name for item in op.control_inputs))
    if op.definition.nests:
        return nests.write(node, op, graph_def)
    for key, value in op.all_attrs().items():
        # `_alias` is ours alone, and an import infers it from the name of a variable's read.
        if key != "_alias" and value is not None:
            attributes.write(node.attr[key], op, key, value)


def op_def(definition: Op) -> Any:
    """An OpDef with the name, the arguments and the attributes' names of an op's record."""
    message = messages.OpDef(name=definition.name, is_stateful=definition.stateful)
    names = dict.fromkeys(definition.attrs)
    sides = (definition.inputs, message.input_arg), (definition.outputs, message.output_arg)
    for arguments, entries in sides:
        for argument in arguments:
            entry = entries.add(name=argument.name or "output", is_ref=argument.is_ref)
            if hasattr(dtypes, argument.kind):
                entry.type = getattr(dtypes, argument.kind).as_datatype_enum
            else:
                setattr(
                    entry, "type_list_attr" if argument.is_mixed else "type_attr", argument.kind
                )
                names[argument.kind] = None
            if argument.is_list and not argument.is_mixed and arguments is definition.inputs:
                entry.number_attr, names["N"] = "N", None
    for name in names:
        message.attr.add(name=name)
    return message
