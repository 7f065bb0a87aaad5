"""Graphs and operations as the messages that TensorFlow reads."""

from collections.abc import Iterable
from typing import Any

from numbatf.formats import attributes, messages, versions
from numbatf.formats.flattening import Writer, input_name
from numbatf.graph import dtypes
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation


def version_def() -> Any:
    """The VersionDef of the graphs that we write."""
    return messages.VersionDef(producer=versions.GRAPH_DEF_VERSION)


def graph_def(ops: Iterable[Operation], add_shapes: bool = False) -> Any:
    """A GraphDef of `ops`. With `add_shapes`, each node lists its outputs' static shapes."""
    graph = messages.GraphDef(versions=version_def())
    Writer(graph, add_shapes).write(list(ops))
    return graph


def node_def(op: Operation) -> Any:
    """The NodeDef of one op. That of an If or a While leaves out its bodies."""
    node = messages.NodeDef(name=op.name, op=op.type, device=op.device)
    node.input.extend(map(input_name, op.inputs))
    node.input.extend(f"^{name}" for name in sorted(item.name for item in op.control_inputs))
    attributes.write_all(node, op)
    return node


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
