"""The blocks that say where the default graph's ops and their state belong."""

from contextlib import AbstractContextManager
from typing import Any

from numbatf.graph.graph import get_default_graph, graph_of


def device(device_name_or_function: Any) -> AbstractContextManager[None]:
    """Asks that the ops made inside run on a device. See `Graph.device`."""
    return get_default_graph().device(device_name_or_function)


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
    """Puts the ops made inside on the device of `op`."""
    return graph_of([op]).colocate_with(op, ignore_existing)


def container(container_name: str) -> AbstractContextManager[str]:
    """Names the container of the variables made inside."""
    return get_default_graph().container(container_name)
