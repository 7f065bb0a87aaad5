"""Giving variables values from arrays or from a checkpoint."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from numbatf import nest, ops, train
from numbatf.contrib.framework.variables import get_variable_full_name, get_variables
from numbatf.layers.component import parts_of
from numbatf.support.logs import get_logger

__all__ = [
    "assign_from_checkpoint",
    "assign_from_checkpoint_fn",
    "assign_from_values",
    "assign_from_values_fn",
]

Assignment = tuple[Any, dict[Any, np.ndarray]]


def _assignment(pairs: Iterable[tuple[Any, np.ndarray]]) -> Assignment:
    """The values are fed, so that they do not become part of the graph."""
    assigned, feeds = [], {}
    for target, value in pairs:
        name = f"placeholder/{target.op.name}"
        source = ops.placeholder(target.dtype.base_dtype, target.shape, name)
        assigned.append(target.assign(source))
        feeds[source] = value
    return ops.group(*assigned), feeds


def _named(name: str) -> Any:
    found = get_variables(name)
    exact = found if len(found) == 1 else [item for item in found if item.op.name == name]
    if not exact:
        raise ValueError(f"{name} must name one variable, but it matches {len(found)}")
    return exact[0]


def assign_from_values(var_names_to_values: Mapping[str, Any]) -> Assignment:
    """An op and its feeds, which together give each named variable its value."""
    targets = [(_named(name), value) for name, value in var_names_to_values.items()]
    return _assignment((item, np.reshape(value, item.shape.as_list())) for item, value in targets)


def assign_from_values_fn(var_names_to_values: Mapping[str, Any]) -> Callable[[Any], Any]:
    """A function of a Session that gives each named variable its value."""
    assign, feeds = assign_from_values(var_names_to_values)
    return lambda session: session.run(assign, feeds)


def _by_saved_name(var_list: Any) -> dict[str, list[Any]]:
    if isinstance(var_list, Mapping):
        return {
            name: [part for item in nest.flatten(items) for part in parts_of(item)]
            for name, items in var_list.items()
        }
    groups: dict[str, list[Any]] = {}
    for part in (part for item in var_list for part in parts_of(item)):
        groups.setdefault(get_variable_full_name(part), []).append(part)
    return groups


def _present(groups: dict[str, list[Any]], reader: Any, path: str) -> dict[str, list[Any]]:
    for name in groups:
        if not reader.has_tensor(name):
            get_logger().warning("Checkpoint %s lacks variable %s", path, name)
    return {name: parts for name, parts in groups.items() if reader.has_tensor(name)}


def assign_from_checkpoint(
    model_path: str, var_list: Any, ignore_missing_vars: bool = False
) -> Assignment:
    """An op and its feeds, which together give variables the values that a checkpoint has now.

    `var_list` is a list of variables, or maps names in the checkpoint to them.
    """
    reader, groups = train.NewCheckpointReader(model_path), _by_saved_name(var_list)
    if ignore_missing_vars:
        groups = _present(groups, reader, model_path)
    pairs = []
    for name, parts in groups.items():
        if not reader.has_tensor(name):
            raise ValueError(f"Checkpoint {model_path} lacks variable {name}")
        whole = np.asarray(reader.get_tensor(name))
        for part in parts:
            value = whole
            if place := part._save_slice_info:
                spans = zip(place.var_offset, place.var_shape, strict=True)
                value = whole[tuple(slice(start, start + size) for start, size in spans)]
            if not part.shape.is_compatible_with(value.shape):
                raise ValueError(
                    f"{part.op.name} has shape {part.shape}, but {name} in checkpoint "
                    f"{model_path} has shape {value.shape}"
                )
            pairs.append((part, value))
    return _assignment(pairs)


def assign_from_checkpoint_fn(
    model_path: str,
    var_list: Any,
    ignore_missing_vars: bool = False,
    reshape_variables: bool = False,
) -> Callable[[Any], None] | None:
    """A function of a Session that restores variables, or None if there are none to restore."""
    if not var_list:
        raise ValueError("var_list is empty, so there is nothing to restore")
    if ignore_missing_vars:
        groups = _present(
            _by_saved_name(var_list), train.NewCheckpointReader(model_path), model_path
        )
        if not groups:
            return None
        var_list = {
            name: parts if parts[0]._save_slice_info else parts[0] for name, parts in groups.items()
        }
    saver = train.Saver(var_list, reshape=reshape_variables)
    return lambda session: saver.restore(session, model_path)
