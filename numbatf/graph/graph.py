"""Graph: operations by name, with the scopes and collections that a program builds them in."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from numbatf.graph import defaults
from numbatf.graph.dtypes import DType
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor

if TYPE_CHECKING:
    from numbatf.graph.record import Op

_ROOT_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")
_INNER_NAME = re.compile(r"[A-Za-z0-9_.\-/]*")


class Scopes(threading.local):
    """What the `with` blocks that a thread is inside mean for the ops that it makes."""

    def __init__(self) -> None:
        self.name = ""
        self.controls: tuple[Operation, ...] = ()


class Graph:
    """A computation, as operations joined by tensors."""

    def __init__(self) -> None:
        self.seed: int | None = None
        self.scopes = Scopes()
        self._operations: dict[str, Operation] = {}
        self._names: dict[str, int] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._unfeedable: set[Tensor] = set()
        self._unfetchable: set[Operation] = set()
        self._finalized = False
        self._lock = threading.RLock()

    @property
    def version(self) -> int:
        """Rises with each op that is added."""
        return len(self._operations)

    @property
    def finalized(self) -> bool:
        return self._finalized

    @property
    def building_function(self) -> bool:
        """Whether this graph is the body of something in another graph."""
        return False

    def finalize(self) -> None:
        """Makes the graph read-only."""
        self._finalized = True

    def as_default(self) -> AbstractContextManager[Graph]:
        return defaults.pushed(defaults.stacks.graphs, self)

    def add_op(
        self,
        definition: Op,
        name: str,
        inputs: Sequence[Tensor],
        attrs: dict[str, Any],
        outputs: Iterable[tuple[DType, Shape]],
    ) -> Operation:
        """Adds an op that its record has checked, under a name from `unique_name`."""
        self._check_not_finalized()
        if not _ROOT_NAME.fullmatch(name):
            raise ValueError(f"'{name}' is not a valid node name")
        inputs = [tensor if tensor.graph is self else self.capture(tensor) for tensor in inputs]
        op = Operation(self, definition, name, inputs, attrs, list(self.scopes.controls))
        op.outputs = [Tensor(op, at, *output) for at, output in enumerate(outputs)]
        with self._lock:
            if self._operations.setdefault(name, op) is not op:
                raise ValueError(f"Duplicate node name in graph: '{name}'")
            op._id = len(self._operations)
        for tensor in inputs:
            tensor._consumers.append(op)
        return op

    def capture(self, tensor: Tensor) -> Tensor:
        """What stands in this graph for a tensor of another. Only a body can have such a thing."""
        raise ValueError(f"{tensor} must be from the same graph as the op's other inputs")

    def get_operations(self) -> list[Operation]:
        with self._lock:
            return list(self._operations.values())

    def get_operation_by_name(self, name: str) -> Operation:
        return self._named(name, allow_tensor=False)

    def get_tensor_by_name(self, name: str) -> Tensor:
        return self._named(name, allow_operation=False)

    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> Any:
        """The Tensor or Operation of this graph that `obj` is, names or stands for."""
        if not allow_tensor and not allow_operation:
            raise ValueError("allow_tensor and allow_operation cannot both be False")
        if hasattr(obj, "_as_graph_element"):
            obj = obj._as_graph_element()
        if isinstance(obj, str | bytes):
            obj = self._find(
                obj if isinstance(obj, str) else obj.decode(), allow_tensor, allow_operation
            )
        if not (isinstance(obj, Tensor) and allow_tensor) and not (
            isinstance(obj, Operation) and allow_operation
        ):
            wanted = ["Tensor"] * allow_tensor + ["Operation"] * allow_operation
            raise TypeError(f"Can not convert a {type(obj).__name__} into a {' or '.join(wanted)}")
        if obj.graph is not self:
            raise ValueError(f"{obj!r} is not an element of this graph")
        return obj

    def _named(self, name: str, **allowed: bool) -> Any:
        if not isinstance(name, str):
            raise TypeError(f"Names are strings, not {type(name).__name__}")
        return self.as_graph_element(name, **allowed)

    def _find(self, name: str, allow_tensor: bool, allow_operation: bool) -> Tensor | Operation:
        op_name, colon, index = name.partition(":")
        if colon and not allow_tensor:
            raise ValueError(f"Name {name!r} appears to refer to a Tensor, not an Operation")
        if not (index.isdecimal() if colon else allow_operation):
            raise ValueError(
                f'{name!r} is not a tensor\'s name, which is "<op_name>:<output_index>"'
            )
        op = self._operations.get(op_name)
        if op is None:
            raise KeyError(f"The name {name!r} refers to nothing: the graph has no op {op_name!r}")
        if colon and int(index) >= len(op.outputs):
            raise KeyError(
                f"The name {name!r} refers to nothing: the op has {len(op.outputs)} outputs"
            )
        return op.outputs[int(index)] if colon else op

    def prevent_feeding(self, tensor: Tensor) -> None:
        self._unfeedable.add(tensor)

    def is_feedable(self, tensor: Tensor) -> bool:
        return tensor not in self._unfeedable

    def prevent_fetching(self, op: Operation) -> None:
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Tensor | Operation) -> bool:
        op = tensor_or_op.op if isinstance(tensor_or_op, Tensor) else tensor_or_op
        return op not in self._unfetchable

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` within the current scope, with a suffix if it is taken. Case does not count."""
        name = f"{self.scopes.name}/{name}" if self.scopes.name else name
        key = name.lower()
        with self._lock:
            count = self._names.get(key, 0)
            if mark_as_used:
                self._names[key] = count + 1
            if not count:
                return name
            while f"{key}_{count}" in self._names:
                count += 1
            if mark_as_used:
                self._names[f"{key}_{count}"] = 1
        return f"{name}_{count}"

    def scope_for(self, name: str | None) -> str:
        """The scope that `name` opens: a new one, or if it ends in a slash, exactly that one."""
        if not name:
            return ""
        if not (_INNER_NAME if self.scopes.name else _ROOT_NAME).fullmatch(name):
            raise ValueError(f"'{name}' is not a valid scope name")
        return name[:-1] if name.endswith("/") else self.unique_name(name)

    @contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """Prefixes the names of the ops made inside. None or "" goes back to the top level."""
        scopes = self.scopes
        outer, scopes.name = scopes.name, self.scope_for(name)
        try:
            yield scopes.name + "/" if scopes.name else ""
        finally:
            scopes.name = outer

    def get_name_scope(self) -> str:
        return self.scopes.name

    @contextmanager
    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> Iterator[None]:
        """Ops made inside run only after `control_inputs`. None lifts the outer blocks' too."""
        scopes = self.scopes
        outer = scopes.controls
        added = [self.control_op(item) for item in control_inputs or ()]
        scopes.controls = () if control_inputs is None else tuple(dict.fromkeys([*outer, *added]))
        try:
            yield
        finally:
            scopes.controls = outer

    def control_op(self, item: Any) -> Operation:
        """The op to wait for, given an op or what one produced."""
        element = self.as_graph_element(getattr(item, "op", item))
        return element.op if isinstance(element, Tensor) else element

    @property
    def collections(self) -> list[Any]:
        return list(self._collections)

    def get_all_collection_keys(self) -> list[str]:
        return [key for key in self.collections if isinstance(key, str)]

    def add_to_collection(self, name: Any, value: Any) -> None:
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def get_collection_ref(self, name: Any) -> list[Any]:
        """The collection's own list, which may be changed."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        """A copy of the collection, or of the items whose names start with a match of `scope`."""
        items = list(self._collections.get(name, ()))
        if scope is None:
            return items
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def clear_collection(self, name: Any) -> None:
        self._check_not_finalized()
        self._collections.pop(name, None)

    def _check_not_finalized(self) -> None:
        if self._finalized:
            raise RuntimeError("Graph is finalized and cannot be modified.")


_global_graph = Graph()


def get_default_graph() -> Graph:
    """The innermost graph that this thread has made the default, or else the global one."""
    graphs = defaults.stacks.graphs
    return graphs[-1] if graphs else _global_graph


def reset_default_graph() -> None:
    """Replaces the global graph with an empty one."""
    global _global_graph
    if defaults.stacks.graphs:
        raise AssertionError(
            "Do not use tf.reset_default_graph() inside `with graph.as_default()` or "
            "`with tf.Session()`. Leave the block first, or make a new Graph."
        )
    _global_graph = Graph()


def graph_of(values: Iterable[Any]) -> Graph:
    """The graph that an op on `values` belongs in: theirs, unless a body is being built."""
    default = get_default_graph()
    if not default.building_function:
        for value in values:
            graph = (
                graph_of(value[:1])
                if type(value) in (list, tuple)
                else getattr(value, "graph", None)
            )
            if graph is not default and isinstance(graph, Graph):
                return graph
    return default
