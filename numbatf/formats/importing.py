"""Adds a GraphDef to a graph."""

from collections.abc import Iterable, Mapping
from typing import Any

from numbatf.formats import initialized, messages, versions
from numbatf.formats.raising import nodes
from numbatf.formats.raising.builder import Builder, Shared, check_known
from numbatf.formats.raising.frames import Layout
from numbatf.formats.raising.library import Library
from numbatf.formats.raising.nodes import CONTROL, source_of
from numbatf.formats.raising.values import Resource
from numbatf.graph.convert import convert_to_tensor
from numbatf.graph.graph import get_default_graph
from numbatf.graph.scopes import name_scope
from numbatf.graph.tensor import Operation, Tensor


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[Any, Any] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Any] | None:
    """Adds the nodes of a GraphDef to the default graph, in the scope `name` or else "import".

    `input_map` gives tensors to use in place of those that it names. The result has the tensor or
    op for each name in `return_elements`. The last two arguments describe ops, which we know.
    """
    graph_def = messages.accept(graph_def, "GraphDef", "graph_def")
    input_map = {} if input_map is None else input_map
    if not isinstance(input_map, Mapping) or not all(isinstance(k, str | bytes) for k in input_map):
        raise TypeError("input_map must be a dictionary mapping strings to Tensor objects.")
    wanted = None if return_elements is None else list(return_elements)
    if not all(isinstance(item, str | bytes) for item in wanted or ()):
        raise TypeError("return_elements must be a list of strings.")
    if graph_def.versions.min_consumer > versions.GRAPH_DEF_VERSION:
        raise ValueError(f"The GraphDef needs version {graph_def.versions.min_consumer} or later")
    layout, library = _read(graph_def)
    for item in (*input_map, *(wanted or ())):
        if source_of(item)[0] not in layout.nodes:
            raise ValueError(f"{item!r}, from input_map or return_elements, is not in the GraphDef")

    with name_scope(name, "import", list(input_map.values())) as prefix:
        graph = get_default_graph()
        mapped = {
            source_of(key): value if isinstance(value, Operation) else convert_to_tensor(value)
            for key, value in input_map.items()
        }
    claimed = graph.claim_names([prefix + node for node in layout.nodes])
    builder = Builder(
        Shared(library), layout, dict(zip(layout.nodes, claimed, strict=True)), mapped
    )
    with graph.as_default(), graph.control_dependencies(None):
        builder.build(layout.top)
    for source in mapped:
        if source[1] != CONTROL:
            builder.output(source)
    return None if wanted is None else [_element(builder, item) for item in wanted]


def _read(graph_def: Any) -> tuple[Layout, Library]:
    """All that can be checked is, before anything is added to the graph."""
    named = nodes.by_name(graph_def.node)
    initialized.collapse(named)
    parsed = [nodes.parsed(node, list(map(source_of, node.input))) for node in named.values()]
    for node in parsed:
        # Before version 22, a placeholder's empty shape meant an unknown one.
        is_old = node.op == "Placeholder" and 0 < graph_def.versions.producer < 22
        if is_old and "shape" in node.attr and not node.attr["shape"].shape.dim:
            node.attr = {key: value for key, value in node.attr.items() if key != "shape"}
    library = Library(graph_def.library)
    library.read(parsed)
    check_known(library, parsed)
    return Layout(parsed), library


def _element(builder: Builder, name: str | bytes) -> Tensor | Operation:
    text = name if isinstance(name, str) else name.decode()
    source = source_of(text)
    found = builder.output(source) if ":" in text else builder.built[source[0]].op
    found = found.ref if isinstance(found, Resource) else found
    if not isinstance(found, Tensor | Operation):
        raise ValueError(f"'{text}' is part of a cond, a loop or an array, and has no twin here")
    return found
