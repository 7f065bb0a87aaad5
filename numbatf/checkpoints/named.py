"""What a Saver does in eager execution, where there is no graph to hold its ops."""

import os
from collections.abc import Mapping
from typing import Any

from numbatf import ops
from numbatf.checkpoints import transfers
from numbatf.graph import nest


def by_name(var_list: Any) -> dict[str, Any]:
    """A Saver's variables, under their names in its checkpoints."""
    if var_list is None:
        raise RuntimeError("In eager execution, a Saver needs a list or dict of variables")
    is_named = isinstance(var_list, Mapping)
    named = dict(var_list) if is_named else {}
    for variable in named.values() if is_named else nest.flatten(list(var_list)):
        if not isinstance(variable, ops.Variable):
            raise TypeError(f"Only variables can be saved, and {variable!r} is not one")
        name = variable.name.rpartition(":")[0]
        if not is_named and named.setdefault(name, variable) is not variable:
            raise ValueError(f"At least two variables have the same name: {name}")
    return dict(sorted(named.items()))


def save(named: dict[str, Any], path: str) -> None:
    """Writes a checkpoint of the variables."""
    transfers.SAVE(os.fsencode(path), list(named), [""] * len(named), list(named.values()))


def restore(named: dict[str, Any], path: str, reshape: bool) -> None:
    """Sets all the variables from a checkpoint, or none."""
    kinds = [variable.dtype.base_dtype for variable in named.values()]
    values = list(
        transfers.RESTORE(os.fsencode(path), list(named), [""] * len(named), dtypes=kinds)
    )
    for at, (name, variable) in enumerate(named.items()):
        if reshape:
            values[at] = ops.reshape(values[at], ops.shape(variable))
        if not variable.shape.is_compatible_with(values[at].shape):
            raise ValueError(f"{name} has shape {variable.shape}, but {values[at].shape} in {path}")
    for variable, value in zip(named.values(), values, strict=True):
        variable.assign(value)
