"""Rewrites of a GraphDef that make a trained model ready to serve. These are tf.graph_util."""

from collections.abc import Collection, Iterable
from typing import Any

from numbatf.formats import messages, tensors
from numbatf.formats.importing import import_graph_def
from numbatf.graph import dtypes
from numbatf.graph.graph import Graph
from numbatf.graph.shapes import TensorShape
from numbatf.support import logs

__all__ = [
    "convert_variables_to_constants",
    "extract_sub_graph",
    "must_run_on_cpu",
    "remove_training_nodes",
    "tensor_shape_from_node_def_name",
]

_VARIABLES = "Variable", "VariableV2"


def _node_of(source: str) -> str:
    return source.lstrip("^").partition(":")[0]


def _with_nodes(graph_def: Any, nodes: Iterable[Any]) -> Any:
    return messages.GraphDef(node=nodes, library=graph_def.library, versions=graph_def.versions)


def extract_sub_graph(graph_def: Any, dest_nodes: Iterable[str]) -> Any:
    """A GraphDef of the nodes with these names, and of all that they need."""
    graph_def = messages.accept(graph_def, "GraphDef", "graph_def")
    if isinstance(dest_nodes, str):
        raise TypeError("dest_nodes must be a list of names, not one name")
    nodes, pending, needed = {node.name: node for node in graph_def.node}, list(dest_nodes), set()
    while pending:
        name = pending.pop()
        if name not in nodes:
            hint = ". Name the op, without ':0'" if ":" in name else ""
            raise AssertionError(f"{name} is not in graph{hint}")
        if name not in needed:
            needed.add(name)
            pending += map(_node_of, nodes[name].input)
            groups = nodes[name].attr["_class"].list.s if "_class" in nodes[name].attr else ()
            pending += {group.decode().removeprefix("loc:@") for group in groups} & nodes.keys()
    return _with_nodes(graph_def, [node for node in graph_def.node if node.name in needed])


def convert_variables_to_constants(
    sess: Any,
    input_graph_def: Any,
    output_node_names: Iterable[str],
    variable_names_whitelist: Collection[str] | None = None,
    variable_names_blacklist: Collection[str] | None = None,
) -> Any:
    """The part of a GraphDef that some outputs need, with its variables' values built in."""
    outputs = output_node_names if isinstance(output_node_names, str) else list(output_node_names)
    graph_def = extract_sub_graph(input_graph_def, outputs)
    if any(node.op == "VarHandleOp" for node in graph_def.node):
        # TensorFlow wrote it. An import makes its resources the variables that the session has.
        with Graph().as_default() as graph:
            import_graph_def(graph_def, name="")
        graph_def = extract_sub_graph(graph.as_graph_def(), outputs)
    frozen = [
        node
        for node in graph_def.node
        if node.op in _VARIABLES
        if variable_names_whitelist is None or node.name in variable_names_whitelist
        if node.name not in (variable_names_blacklist or ())
    ]
    values = sess.run([f"{node.name}:0" for node in frozen]) if frozen else []
    for node, array in zip(frozen, values, strict=True):
        dtype = dtypes.as_dtype(node.attr["dtype"].type)
        value = tensors.make_tensor_proto(array, dtype)
        attrs = {"dtype": {"type": dtype.as_datatype_enum}, "value": {"tensor": value}}
        attrs = {key: messages.AttrValue(**fields) for key, fields in attrs.items()}
        node.CopyFrom(messages.NodeDef(name=node.name, op="Const", attr=attrs))
    logs.info("Converted %d variables to const ops.", len(frozen))
    return graph_def


def remove_training_nodes(input_graph: Any, protected_nodes: Collection[str] | None = None) -> Any:
    """A GraphDef without its CheckNumerics and Identity nodes, whose users read their inputs.

    Those stay that are in `protected_nodes`, and so does an Identity with a control edge.
    """
    graph_def = messages.accept(input_graph, "GraphDef", "input_graph")
    awaited = {name[1:] for node in graph_def.node for name in node.input if name[0] == "^"}
    bypasses = {
        node.name: node.input[0]
        for node in graph_def.node
        if node.name not in (protected_nodes or ())
        if node.op == "CheckNumerics"
        or (node.op == "Identity" and len(node.input) == 1 and node.name not in awaited)
    }

    def source_of(name: str) -> str:
        for _ in bypasses:  # a bound, in case of a cycle
            if _node_of(name) not in bypasses:
                break
            earlier = bypasses[_node_of(name)]
            name = f"^{_node_of(earlier)}" if name[0] == "^" else earlier
        return name

    result = _with_nodes(graph_def, [node for node in graph_def.node if node.name not in bypasses])
    for node in result.node:
        node.input[:] = map(source_of, list(node.input))
    return result


def must_run_on_cpu(node: Any, pin_variables_on_cpu: bool = False) -> bool:
    """Whether TensorFlow has only a CPU kernel for an op or NodeDef, by the kinds that it lists."""
    node = getattr(node, "node_def", node)
    if node.op in ("Const", "DynamicStitch", "ParallelDynamicStitch", "Cast"):
        key = {"Const": "dtype", "Cast": "SrcT"}.get(node.op, "T")
        kinds = [dtypes.int32, dtypes.string] if node.op == "Const" else [dtypes.int32]
        return dtypes.as_dtype(node.attr[key].type) in kinds
    updates = "Assign", "AssignAdd", "AssignSub", "ScatterAdd", "ScatterSub", "ScatterUpdate"
    return pin_variables_on_cpu and node.op in (*_VARIABLES, *updates)


def tensor_shape_from_node_def_name(graph: Graph, input_name: str) -> TensorShape:
    """The static shape of what a NodeDef's input names."""
    return graph.get_tensor_by_name(input_name if ":" in input_name else f"{input_name}:0").shape
