"""The table of TensorFlow's ops that have no record here, and are built from other ops."""

from collections.abc import Callable
from typing import Any

Translator = Callable[..., Any]
"""`translator(node, *inputs)` builds in the node's name scope, and gives its output or a list."""

TRANSLATORS: dict[str, Translator] = {}


def translates(*names: str) -> Callable[[Translator], Translator]:
    """Enters a function in the table, for each of these types of op."""

    def enter(translator: Translator) -> Translator:
        TRANSLATORS.update(dict.fromkeys(names, translator))
        return translator

    return enter


def expect(value: Any, kind: type, what: str) -> Any:
    """`value`, which must have come from the op that makes such a thing."""
    if not isinstance(value, kind):
        raise TypeError(f"its input must be {what} that this graph makes, but is {value!r}")
    return value
