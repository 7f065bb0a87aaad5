"""tf.raw_ops: each op's record as a function that takes only keywords."""

import collections
import inspect
import keyword
from collections.abc import Callable
from typing import Any

from numbatf.formats import creating, outputs
from numbatf.graph.convert import REGISTRY
from numbatf.graph.record import Op


def names() -> list[str]:
    """The ops that can be called, which are those that hold no graphs."""
    creating.load_all()
    return sorted(name for name, op in REGISTRY.items() if name[0] != "_" and not op.nests)


def function_of(title: str) -> Callable[..., Any]:
    """The function for the op of that name."""
    if title.startswith("_") or title not in names():
        raise AttributeError(f"numbatf has no raw op named {title!r}")
    op: Op = REGISTRY[title]
    inputs, fields = [argument.name for argument in op.inputs], outputs.names_of(title)
    is_named = len(fields) == len(op.outputs) > 1 and all(map(str.isidentifier, fields))
    result: Any = collections.namedtuple(title, fields) if is_named else None

    def function(*, name: str | None = None, **given: Any) -> Any:
        if missing := [key for key in inputs if key not in given]:
            raise TypeError(f"{title} is missing {', '.join(missing)}. Its inputs are {inputs}")
        arguments = [given.pop(key) for key in inputs]
        made = op(*arguments, name=name, **creating.own_attrs(op, given))
        return result(*made) if is_named else made

    defaults = {**dict.fromkeys(inputs, ...), **op.attrs, "name": None}
    kind, none = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    parameters = [
        inspect.Parameter(key, kind, default=none if x is ... else x)
        for key, x in defaults.items()
        if not keyword.iskeyword(key)
    ]
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = title
    function.__doc__ = f"The op {title}, with no conversions but those of its record."
    return function
