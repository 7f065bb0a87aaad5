"""Builds operations from TensorFlow's messages, through the op records."""

import heapq
import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from numbatf.formats import attributes, initialized, messages, nests, versions
from numbatf.graph import errors
from numbatf.graph.convert import REGISTRY, convert_to_tensor
from numbatf.graph.dtypes import DType
from numbatf.graph.graph import Graph, get_default_graph
from numbatf.graph.record import Op
from numbatf.graph.scopes import name_scope
from numbatf.graph.tensor import Operation, Tensor

_CONTROL = -1  # in place of an output's index
Source = tuple[str, int]

# Of the attributes that a record lacks: those that change no result, and the values that mean what
# the record does. For any other, only a zero or empty value passes.
_HINTS = {
    "N",
    "container",
    "grad_a",
    "grad_b",
    "grad_x",
    "grad_y",
    "parallel_iterations",
    "use_cudnn_on_gpu",
    "use_locking",
}
_USUAL: dict[str, tuple[Any, ...]] = {
    "data_format": ("NHWC", "NDHWC"),
    "dilations": ((1,) * 4, (1,) * 5),
    "incompatible_shape_error": (True,),
    "validate_indices": (True, False),
}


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
    nodes = _known_nodes(graph_def)
    for item in (*input_map, *(wanted or ())):
        if _source(item)[0] not in nodes:
            raise ValueError(f"{item!r}, from input_map or return_elements, is not in the GraphDef")
    order = list(_in_order(nodes))

    with name_scope(name, "import", list(input_map.values())) as prefix:
        graph = get_default_graph()
        mapped = {
            _source(key): value if isinstance(value, Operation) else convert_to_tensor(value)
            for key, value in input_map.items()
        }
    importer = _Importer(graph, mapped, graph_def.versions.producer, prefix)
    with graph.as_default(), graph.control_dependencies(None):
        importer.add_all(order)
    for source in mapped:
        importer.original(source)
    return None if wanted is None else [importer.element(item) for item in wanted]


class _Importer:
    def __init__(self, graph: Graph, mapped: dict[Source, Any], producer: int, prefix: str) -> None:
        self.graph, self.mapped, self.producer, self.prefix = graph, mapped, producer, prefix
        self.argument: Callable[[Any, Any], Tensor] | None = None  # in a body
        self.ops: dict[str, Operation] = {}

    def original(self, source: Source) -> Any:
        op, index = self.ops[source[0]], source[1]
        if index >= len(op.outputs):
            raise ValueError(f"Node '{source[0]}' has no output {index}")
        return op if index == _CONTROL else op.outputs[index]

    def resolve(self, source: Source) -> Any:
        found = self.original(source)
        given = self.mapped.get(source, found)
        if source[1] != _CONTROL and given.dtype.base_dtype is not found.dtype.base_dtype:
            raise ValueError(
                f"input_map gives a {given.dtype.name} for '{source[0]}:{source[1]}', which has "
                f"type {found.dtype.name}"
            )
        return given

    def element(self, name: str | bytes) -> Any:
        text = name if isinstance(name, str) else name.decode()
        return self.resolve(_source(text)) if ":" in text else self.ops[_source(text)[0]]

    def add_all(self, nodes: Sequence[Any]) -> None:
        names = self.graph.claim_names([self.prefix + node.name for node in nodes])
        for node, claimed in zip(nodes, names, strict=True):
            self.add(node, claimed)

    def fill(self, body: Graph, graph_def: Any, argument: Any) -> Callable[[str], Any]:
        inner = _Importer(body, {}, self.producer, self.prefix)
        inner.argument = argument
        inner.add_all(list(_in_order(_known_nodes(graph_def))))
        return inner.element

    def create(self, node: Any, inputs: Sequence[Tensor], name: str, attrs: Any) -> Operation:
        if node.op in nests.TYPES:
            return nests.read(node, name, inputs, self.fill)
        if node.op in nests.ARGUMENTS and self.argument is not None:
            return self.argument(self.graph, node).op
        return create_op(self.graph, node.op, inputs, name, attrs)

    def add(self, node: Any, name: str) -> None:
        sources = [_source(item) for item in node.input]
        inputs = [self.resolve(source) for source in sources if source[1] != _CONTROL]
        controls = [self.resolve(source) for source in sources if source[1] == _CONTROL]
        attrs = dict(node.attr)
        # Before version 22, a placeholder's empty shape meant an unknown one.
        is_old = node.op == "Placeholder" and 0 < self.producer < 22
        if is_old and "shape" in attrs and not attrs["shape"].shape.dim:
            del attrs["shape"]
        with self.graph.control_dependencies(controls), self.graph.device(node.device):
            try:
                op = self.ops[node.name] = self.create(node, inputs, name, attrs)
            except (KeyError, TypeError, ValueError) as error:
                raise ValueError(f"Cannot import node '{node.name}': {error}") from None
        is_read = node.op == "Identity" and node.name == f"{sources[0][0]}/read" and not controls
        if is_read and inputs[0].dtype._is_ref_dtype:
            op.attrs["_alias"] = True
        if "_output_shapes" in attrs:
            shapes = attributes.read(attrs["_output_shapes"], "_output_shapes")
            for tensor, shape in zip(op.outputs, shapes, strict=False):
                tensor.set_shape(shape)


def create_op(
    graph: Graph, op_type: str, inputs: Sequence[Tensor], name: str, attrs: Mapping[str, Any]
) -> Operation:
    """Adds an op with exactly this name, given its attributes as AttrValue messages."""
    _check_known({op_type})
    definition: Op = REGISTRY[op_type]
    if definition.nests:
        raise ValueError(f"numbatf cannot read TensorFlow's {op_type} op")
    takes_list = any(argument.is_list for argument in definition.inputs)
    spare = len(inputs) - len(definition.inputs)
    if spare < -1 if takes_list else spare:
        raise ValueError(f"{op_type} takes {len(definition.inputs)} inputs, not {len(inputs)}")
    values = {key: attributes.read(value, key) for key, value in attrs.items() if key[:1] != "_"}
    for key, value in values.items():
        if key not in definition.attrs and not _is_implied(key, value):
            raise ValueError(f"numbatf's {op_type} does not support {key}={value!r}")
    own = {key: value for key, value in values.items() if key in definition.attrs}
    with graph.as_default():
        definition(*definition.grouped(inputs), name=f"{name}/", **own)
    op = graph.get_operation_by_name(name)
    for key, found in definition.implied_attrs(op).items():
        if isinstance(found, DType) and values.get(key, found) is not found:
            raise TypeError(f"{op_type} has {key}={values[key]!r}, but its input is {found.name}")
    if op_type == "Const" and attrs["value"].tensor.dtype != op.outputs[0].dtype.as_datatype_enum:
        raise TypeError("the value of a Const must have its dtype")
    if "_gradient_op_type" in attrs:
        op.attrs["_gradient_op_type"] = attrs["_gradient_op_type"].s.decode()
    return op


def _is_implied(key: str, value: Any) -> bool:
    """Whether an op means the same without this attribute."""
    items = value if isinstance(value, tuple) else (value,)
    if key in _HINTS or all(isinstance(item, DType) for item in items):
        return True
    if key in _USUAL:
        return value in _USUAL[key]
    return isinstance(value, int | float | str) and not value


def _known_nodes(graph_def: Any) -> dict[str, Any]:
    nodes = _by_name(graph_def.node)
    initialized.collapse(nodes)
    _check_known({node.op[node.op in nests.TYPES :] for node in nodes.values()})
    return nodes


def _check_known(types: set[str]) -> None:
    if not types <= REGISTRY.keys():
        for module in "later", "nn.later", "image", "contrib.image", "summary", "train.later":
            importlib.import_module(f"numbatf.{module}")
    if missing := sorted(types - REGISTRY.keys()):
        message = f"Op type not registered: numbatf does not have {', '.join(map(repr, missing))}"
        raise errors.NotFoundError(None, None, message)


def _source(name: str | bytes) -> Source:
    """The node and output that "node", "node:1" or "^node" names."""
    text = name if isinstance(name, str) else name.decode()
    if text.startswith("^"):
        return text[1:], _CONTROL
    node, colon, index = text.partition(":")
    if colon and not index.isdecimal():
        raise ValueError(f"{text!r} is not the name of a tensor")
    return node, int(index or 0)


def _by_name(nodes: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for node in nodes:
        if not node.name or node.name in named:
            raise ValueError(f"Node name '{node.name}' is empty or not unique")
        named[node.name] = node
    return named


def _in_order(nodes: dict[str, Any]) -> Iterator[Any]:
    """The nodes as they are listed, except that each comes after its inputs."""
    listed = list(nodes.values())
    followers: dict[str, list[int]] = {name: [] for name in nodes}
    waits = [len(node.input) for node in listed]
    for at, node in enumerate(listed):
        for item in node.input:
            source = _source(item)[0]
            if source not in nodes:
                raise ValueError(f"Node '{node.name}': Unknown input node '{item}'")
            followers[source].append(at)
    ready = [at for at, count in enumerate(waits) if not count]
    while ready:
        node = listed[heapq.heappop(ready)]
        yield node
        for at in followers[node.name]:
            waits[at] -= 1
            if not waits[at]:
                heapq.heappush(ready, at)
    if any(waits):
        stuck = next(node.name for node, count in zip(listed, waits, strict=True) if count)
        raise ValueError(f"The GraphDef has a cycle, which node '{stuck}' is in or after")
