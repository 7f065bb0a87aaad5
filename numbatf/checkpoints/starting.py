"""Making a checkpoint the source of variables' initial values."""

from collections.abc import Iterator, Mapping
from typing import Any

from numbatf import ops
from numbatf.checkpoints import readers, saveables, transfers
from numbatf.graph import sizes
from numbatf.graph.scopes import GraphKeys
from numbatf.ops.variable_options import STORE_KEY

__all__ = ["init_from_checkpoint", "warm_start"]


def init_from_checkpoint(ckpt_dir_or_file: Any, assignment_map: Mapping[str, Any]) -> None:
    """Makes the initializers of some variables read a checkpoint. Nothing is run.

    The map goes from a name in the checkpoint to a variable, its name, or its slices; or from a
    "scope/" in the checkpoint to one in the graph. The root scope is "/".
    """
    stores = ops.get_collection(STORE_KEY)
    known = saveables.by_name(stores[0]._vars.values() if stores else ())
    pairs = [pair for item in sorted(assignment_map.items()) for pair in _expanded(*item, known)]
    _start_from(readers.resolve(ckpt_dir_or_file), pairs)


def _expanded(source: str, target: Any, known: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    if not isinstance(target, str) or target in known:
        yield source, known[target] if isinstance(target, str) else target
        return
    if not source.endswith("/"):
        raise ValueError(
            f"tf.get_variable has made no '{target}'. If that is a scope, map a scope to it, as in "
            "{'old/': 'new/'}"
        )
    scope = target[: target.rfind("/") + 1].lstrip("/")
    for name, variable in sorted(known.items()):
        if name.startswith(scope):
            yield source.lstrip("/") + name.removeprefix(scope), variable


def _start_from(path: str, pairs: list[tuple[str, Any]]) -> None:
    """Checks every pair of a name and a variable, and only then changes the initializers."""
    entries = readers.open_checkpoint(path).entries
    changes = []
    for name, item in pairs:
        parts = saveables.parts_of(item)
        is_single = len(parts) == 1 and not parts[0]._save_slice_info
        found = saveables.saveables_of(name, parts[0] if is_single else item)
        if name not in entries:
            raise ValueError(f"Tensor {name} is not found in the checkpoint {path}")
        for variable, (_, spec, _) in zip(parts, found, strict=True):
            shape = tuple(variable._save_slice_info.full_shape) if spec else variable.shape.sizes
            if not sizes.compatible(shape, entries[name].shape):
                raise ValueError(
                    f"The variable {variable.op.name} has the shape {sizes.text(shape)}, but "
                    f"{name} has {sizes.text(entries[name].shape)} in the checkpoint {path}"
                )
            changes.append((variable, name, spec))
    for variable, name, spec in changes:
        with variable.graph.as_default(), ops.init_scope():
            (value,) = transfers.RESTORE(
                path,
                [name],
                [spec],
                dtypes=[variable.dtype.base_dtype],
                name="checkpoint_initializer",
            )
            value.set_shape(variable.shape)
            variable.initial_value = value
            variable.initializer = ops.assign(variable, value, variable.shape.is_fully_defined()).op


def warm_start(
    ckpt_to_initialize_from: Any,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Any = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """`init_from_checkpoint` for variables under their own names, or those that they had before.

    One pattern picks among the trainable variables. A list has variables, or patterns for all the
    global ones.
    """
    if var_name_to_vocab_info:
        raise ValueError("numbatf cannot remap a vocabulary: var_name_to_vocab_info must be None")
    if isinstance(vars_to_warm_start, str):
        chosen = ops.get_collection(GraphKeys.TRAINABLE_VARIABLES, vars_to_warm_start)
    else:
        chosen = [
            ops.global_variables(item) if isinstance(item, str) else item
            for item in vars_to_warm_start or ()
        ]
    named, earlier = saveables.by_name(chosen), var_name_to_prev_var_name or {}
    if unused := sorted(earlier.keys() - named.keys()):
        raise ValueError(f"var_name_to_prev_var_name has {unused}, which are not being started")
    pairs = [(earlier.get(name, name), item) for name, item in named.items()]
    _start_from(readers.resolve(ckpt_to_initialize_from), pairs)
