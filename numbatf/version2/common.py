"""What the modules of this package share."""

from typing import Any

from numbatf.graph import nest
from numbatf.ops.uneven.tensors import RaggedTensor

Name = str | None


def has_ragged(*values: Any) -> bool:
    """Whether any of these is a RaggedTensor, or a list with one."""
    for value in values:
        items = value if type(value) in (list, tuple) else (value,)
        if RaggedTensor in map(type, items):
            return True
    return False


def is_composite(value: Any) -> bool:
    """Whether `value` is a ragged or a sparse tensor."""
    return hasattr(value, "with_values") and not nest.is_nested(value)


def only(name: str, value: Any, *supported: Any) -> None:
    """Refuses the other values of an argument."""
    if value not in supported:
        choices = " or ".join(map(repr, supported))
        raise ValueError(f"numbatf supports only {choices} for {name}, not {value!r}")
