"""The rewritten form of a function, for a program that wants to see or to call it."""

import ast
import functools
from collections.abc import Callable
from typing import Any

from numbatf.eager.autograph import calls, sources


def to_graph(
    entity: Any, recursive: bool = True, experimental_optional_features: Any = None
) -> Callable[..., Any]:
    """A function that does what `entity` does, but whose control flow may depend on tensors."""

    @functools.wraps(entity)
    def rewritten(*args: Any, **kwargs: Any) -> Any:
        return calls.converted(entity)(*args, **kwargs)

    return rewritten


def to_code(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> str:
    """The source that AutoGraph makes of a function."""
    from numbatf.eager.autograph import rewriting

    function = getattr(entity, "python_function", entity)
    function = getattr(function, "__func__", function)
    node = sources.definition_of(function)
    if node is None:
        raise ValueError(f"The source of {entity!r} is not at hand")
    return ast.unparse(ast.fix_missing_locations(rewriting.rewritten(node, function))) + "\n"


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """AutoGraph logs only that it cannot rewrite a function, whatever the level."""
