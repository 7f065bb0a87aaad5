"""Scopes and collections of the default graph."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from numbatf.graph import defaults
from numbatf.graph.graph import Graph, get_default_graph, graph_of, home_of

__all__ = [
    "GraphKeys",
    "add_to_collection",
    "add_to_collections",
    "control_dependencies",
    "get_collection",
    "get_collection_ref",
    "init_scope",
    "name_scope",
]


class name_scope:
    """Prefixes the names of the ops made inside, in the graph that `values` are from."""

    def __init__(
        self, name: str | None, default_name: str | None = None, values: Iterable[Any] | None = None
    ) -> None:
        if default_name is not None and not isinstance(default_name, str):
            raise TypeError("`default_name` must be a string. Did you mean `values=`?")
        if name is None and default_name is None and values is not None:
            raise ValueError("At least one of name and default_name must be provided.")
        self.name, self._values = default_name if name is None else name, values
        self._outer: list[tuple[Graph, str] | None] = []

    def __enter__(self) -> str:
        if self._values is not None and get_default_graph().is_eager:
            self._outer.append(None)  # it is an op's scope, and an eager op has no name
            return f"{self.name}/"
        graph = graph_of(self._values or ())
        scopes, inner = graph.scopes, graph.scope_for(self.name)
        self._outer.append((graph, scopes.name))
        defaults.stacks.graphs.append(graph)
        scopes.name = inner
        return inner + "/" if inner else ""

    def __exit__(self, *exception: object) -> None:
        if (entered := self._outer.pop()) is not None:
            graph, outer = entered
            graph.scopes.name = outer
            defaults.pop(defaults.stacks.graphs, graph)


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    """Ops made inside run only after `control_inputs`. None lifts the outer blocks' too."""
    return get_default_graph().control_dependencies(control_inputs)


@contextmanager
def init_scope() -> Iterator[None]:
    """Ops made inside go outside any cond, loop or tf.function, and wait for nothing."""
    inner = get_default_graph()
    graph = home_of(inner)
    with graph.entered(), graph.scopes.setting(controls=(), name=inner.scopes.name):
        yield


def add_to_collection(name: Any, value: Any) -> None:
    """Appends `value` to a collection of the default graph."""
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    """Appends `value` to several collections of the default graph."""
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    """A copy of a collection, or of the items whose names start with a match of `scope`."""
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    """A collection's own list, which may be changed."""
    return get_default_graph().get_collection_ref(key)


class GraphKeys:
    """The names of the standard collections."""

    ACTIVATIONS = "activations"
    ASSET_FILEPATHS = "asset_filepaths"
    BIASES = "biases"
    CONCATENATED_VARIABLES = "concatenated_variables"
    COND_CONTEXT = "cond_context"
    EVAL_STEP = "eval_step"
    GLOBAL_STEP = "global_step"
    GLOBAL_VARIABLES = VARIABLES = "variables"
    INIT_OP = "init_op"
    LOCAL_INIT_OP = "local_init_op"
    LOCAL_RESOURCES = "local_resources"
    LOCAL_VARIABLES = "local_variables"
    LOSSES = "losses"
    METRIC_VARIABLES = "metric_variables"
    MODEL_VARIABLES = "model_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    QUEUE_RUNNERS = "queue_runners"
    READY_FOR_LOCAL_INIT_OP = "ready_for_local_init_op"
    READY_OP = "ready_op"
    REGULARIZATION_LOSSES = "regularization_losses"
    RESOURCES = "resources"
    SAVEABLE_OBJECTS = "saveable_objects"
    SAVERS = "savers"
    SUMMARIES = "summaries"
    SUMMARY_OP = "summary_op"
    TABLE_INITIALIZERS = "table_initializer"
    TRAINABLE_RESOURCE_VARIABLES = "trainable_resource_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    TRAIN_OP = "train_op"
    UPDATE_OPS = "update_ops"
    WEIGHTS = "weights"
    WHILE_CONTEXT = "while_context"
