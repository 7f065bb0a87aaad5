"""Which variables a Saver saves, and under what names."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.graph import nest
from numbatf.graph.tensor import Tensor
from numbatf.ops.scoping.partitioners import PartitionedVariable
from numbatf.tables.maps import MutableHashTable


class Saveable(NamedTuple):
    """A variable, or what a table exports, with its name and slice spec in a checkpoint."""

    name: str
    spec: str
    ref: Tensor


def parts_of(item: Any) -> list[Any]:
    """The variables that stand for one tensor: a single one, or its slices."""
    return list(item) if isinstance(item, list | tuple | PartitionedVariable) else [item]


def _slice_of(variable: Any) -> Any:
    return getattr(variable, "_save_slice_info", None)


def _ref(item: Any) -> Tensor:
    ref = item._ref() if isinstance(item, ops.Variable) else item
    if not isinstance(ref, Tensor) or not ref.dtype._is_ref_dtype:
        raise TypeError(f"Only variables can be saved, and {item!r} is not one")
    return ref


def by_name(variables: Iterable[Any]) -> dict[str, Any]:
    """Each variable under its own name, and each list of slices under that of their whole."""
    named: dict[str, Any] = {}
    flat = [part for item in nest.flatten(list(variables)) for part in parts_of(item)]
    named.update((x.resource_handle.op.name, x) for x in flat if isinstance(x, MutableHashTable))
    flat = [x for x in flat if not isinstance(x, MutableHashTable)]
    for ref, variable in {_ref(variable): variable for variable in flat}.items():
        info = _slice_of(variable)
        name = info.full_name if info else ref.op.name
        if name in named and not (info and isinstance(named[name], list)):
            raise ValueError(f"At least two variables have the same name: {name}")
        named[name] = [*named.get(name, ()), variable] if info else variable
    return named


def saveables_of(name: str, item: Any) -> list[Saveable]:
    """What is saved under `name`: a variable, or the slices of one."""
    if not isinstance(name, str):
        raise TypeError(f"The names of the variables to save must be strings, not {name!r}")
    if isinstance(item, MutableHashTable):
        keys, values = item.export()
        return [Saveable(f"{name}-keys", "", keys), Saveable(f"{name}-values", "", values)]
    if not isinstance(item, list | tuple | PartitionedVariable):
        return [Saveable(name, "", _ref(item))]
    infos = list(map(_slice_of, item))
    if not all(infos) or len({info.full_name for info in infos}) > 1:
        raise ValueError(f"The list under '{name}' must be slices of one partitioned variable")
    return [Saveable(name, info.spec, _ref(part)) for info, part in zip(infos, item, strict=True)]


def saveables(var_list: Any) -> list[Saveable]:
    """A Saver's `var_list`, checked and in order of name."""
    named = var_list if isinstance(var_list, Mapping) else by_name(var_list)
    found = [one for name, item in named.items() for one in saveables_of(name, item)]
    names: dict[Tensor, str] = {}
    for one in found:
        if one.ref in names:
            raise ValueError(
                f"The variable {one.ref.op.name} would be restored twice: from "
                f"{names[one.ref]} and from {one.name}"
            )
        names[one.ref] = one.name
    return sorted(found, key=lambda one: one.name)
