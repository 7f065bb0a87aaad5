"""The nested structures that `Session.run` takes and gives back."""

from collections.abc import Iterator, Mapping
from typing import Any

from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Operation, Tensor

LEAVES = frozenset({Tensor, Operation, str})


def flatten(fetches: Any) -> list[Any]:
    """The leaves, in order. A composite, such as IndexedSlices, gives its `_components()`."""
    if type(fetches) in LEAVES:
        return [fetches]
    if isinstance(fetches, Mapping):
        fetches = list(fetches.values())
    elif hasattr(fetches, "_components"):
        fetches = fetches._components()
    elif not isinstance(fetches, list | tuple):
        return [fetches]
    return [leaf for item in fetches for leaf in flatten(item)]


def rebuild(fetches: Any, values: Iterator[Any]) -> Any:
    """The structure of `fetches`, with the next value for each leaf."""
    if type(fetches) in LEAVES:
        return next(values)
    if isinstance(fetches, Mapping):
        items = [(key, rebuild(item, values)) for key, item in fetches.items()]
        factory = [fetches.default_factory] if hasattr(fetches, "default_factory") else []
        kind: Any = type(fetches) if isinstance(fetches, dict) else dict
        return kind(*factory, items)
    if hasattr(fetches, "_components"):
        return fetches._fetched([next(values) for _ in fetches._components()])
    if not isinstance(fetches, list | tuple):
        return next(values)
    results = [rebuild(item, values) for item in fetches]
    if hasattr(fetches, "_fields"):
        return type(fetches)(*results)
    return tuple(results) if isinstance(fetches, tuple) else results


def resolve(graph: Graph, leaf: Any) -> Tensor | Operation:
    try:
        element = graph.as_graph_element(leaf)
    except TypeError:
        hint = " Was the name of a tensor reused for its value?" if hasattr(leaf, "shape") else ""
        raise TypeError(
            f"Fetch argument {leaf!r} has invalid type {type(leaf)}, must be a string, a Tensor "
            f"or an Operation.{hint}"
        ) from None
    except (KeyError, ValueError) as error:
        raise ValueError(
            f"Fetch argument {leaf!r} cannot be interpreted as a Tensor. ({error.args[0]})"
        ) from None
    if not graph.is_fetchable(element):
        raise ValueError(f"Operation {element.name!r} has been marked as not fetchable.")
    return element
