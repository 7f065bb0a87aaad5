"""Making a model's variables, and finding them again."""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.contrib.framework.arg_scopes import add_arg_scope
from numbatf.graph import dtypes
from numbatf.graph.devices import DeviceSpec
from numbatf.graph.graph import Graph, get_default_graph
from numbatf.graph.scopes import GraphKeys
from numbatf.layers.base import collect_once
from numbatf.ops.variable_options import VariableAggregation, VariableSynchronization
from numbatf.train.steps import (
    assert_global_step,
    create_global_step,
    get_global_step,
    get_or_create_global_step,
)

__all__ = [
    "VariableDeviceChooser",
    "add_model_variable",
    "assert_global_step",
    "assert_or_get_global_step",
    "create_global_step",
    "filter_variables",
    "get_global_step",
    "get_local_variables",
    "get_model_variables",
    "get_or_create_global_step",
    "get_trainable_variables",
    "get_unique_variable",
    "get_variable_full_name",
    "get_variables",
    "get_variables_by_name",
    "get_variables_by_suffix",
    "get_variables_to_restore",
    "global_variable",
    "local_variable",
    "model_variable",
    "variable",
    "zero_initializer",
]


@add_arg_scope
def variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Sequence[str] | None = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    """`get_variable` on a device. A `custom_getter` is called in its place."""
    options = dict(locals())
    del options["name"], options["device"], options["custom_getter"]
    keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else collections
    options["collections"] = list(dict.fromkeys(keys))
    get = ops.get_variable
    if custom_getter is not None:
        get = functools.partial(custom_getter, reuse=ops.get_variable_scope().reuse)
    with get_default_graph().device(device or ""):
        return get(name, **options)


@add_arg_scope
def model_variable(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Sequence[str] | None = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    """A `variable` that is also in MODEL_VARIABLES: part of the model, and not of its training."""
    collections = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    options = dict(locals())
    if device is None:  # which leaves room for an arg_scope of `variable`
        del options["device"]
    return variable(**options)


def _untrained(key: str, initial_value: Any, **options: Any) -> ops.Variable:
    return ops.Variable(initial_value, trainable=False, collections=[key], **options)


def local_variable(
    initial_value: Any,
    validate_shape: bool = True,
    name: str | None = None,
    use_resource: bool | None = None,
) -> ops.Variable:
    """A variable that is neither trained nor saved."""
    return _untrained(GraphKeys.LOCAL_VARIABLES, **locals())


def global_variable(
    initial_value: Any,
    validate_shape: bool = True,
    name: str | None = None,
    use_resource: bool | None = None,
) -> ops.Variable:
    """A variable that is saved but not trained."""
    return _untrained(GraphKeys.GLOBAL_VARIABLES, **locals())


def add_model_variable(var: Any) -> None:
    """Puts a variable in MODEL_VARIABLES, unless it is there."""
    collect_once(GraphKeys.MODEL_VARIABLES, [var])


def zero_initializer(ref: Any, use_locking: bool = True, name: str = "zero_initializer") -> Any:
    """An op that gives zeros to a variable that has no value yet, and fails if it has one."""
    fresh = ops.logical_not(ops.is_variable_initialized(ref))
    with ops.control_dependencies([ops.Assert(fresh, [f"{ref.name} is already initialized"])]):
        return ops.assign(ref, ops.zeros(ref.shape, ref.dtype.base_dtype), name=name)


def assert_or_get_global_step(graph: Graph | None = None, global_step_tensor: Any = None) -> Any:
    """The given step, checked, or else the graph's."""
    if global_step_tensor is None:
        return get_global_step(graph)
    assert_global_step(global_step_tensor)
    return global_step_tensor


def get_variables(
    scope: Any = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Any]:
    """The variables whose names start with `scope` and end with `suffix`. Both are patterns."""
    pattern = scope.name if isinstance(scope, ops.VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return ops.get_collection(collection, pattern)


def get_model_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """As `get_variables`, from MODEL_VARIABLES."""
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_local_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """As `get_variables`, from LOCAL_VARIABLES."""
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """As `get_variables`, from TRAINABLE_VARIABLES."""
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Any]:
    """The variables whose names end with `suffix`."""
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    """The variables that were given this name, in any scope under `scope`."""
    return get_variables(scope, f"/{given_name}:|^{given_name}:")


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    """The variables under the scopes listed in `include`, or all, less those under `exclude`."""
    for scopes in include, exclude:
        if not isinstance(scopes, list | tuple | None):
            raise TypeError(f"include and exclude must be lists of scopes, not {scopes!r}")
    unwanted = {id(found) for scope in exclude or () for found in get_variables(scope)}
    wanted = itertools.chain(*map(get_variables, [None] if include is None else include))
    return [found for found in wanted if id(found) not in unwanted]


def get_unique_variable(var_op_name: str) -> Any:
    """The variable with exactly this name."""
    for found in get_variables():
        if found.op.name == var_op_name:
            return found
    raise ValueError(f"There is no variable named {var_op_name}")


def get_variable_full_name(var: Any) -> str:
    """The name that a checkpoint has for a variable, or for the whole that it is a part of."""
    return var._save_slice_info.full_name if var._save_slice_info else var.op.name


def filter_variables(
    var_list: Iterable[Any],
    include_patterns: Sequence[str] | None = None,
    exclude_patterns: Sequence[str] | None = None,
    reg_search: bool = True,
) -> list[Any]:
    """Selects by name. A pattern may match anywhere, or without `reg_search` only at the start."""
    find = re.search if reg_search else re.match

    def matches(item: Any, patterns: Sequence[str]) -> bool:
        return any(find(pattern, item.name) for pattern in patterns)

    include = [""] if include_patterns is None else include_patterns
    return [v for v in var_list if matches(v, include) and not matches(v, exclude_patterns or ())]


class VariableDeviceChooser:
    """A device function that deals variables out to the parameter servers in turn."""

    def __init__(
        self,
        num_tasks: int = 0,
        job_name: str = "ps",
        device_type: str = "CPU",
        device_index: int = 0,
        replica: int | None = None,
    ) -> None:
        servers: list[Any] = [(job_name, task) for task in range(num_tasks)] or [(None, None)]
        specs = [DeviceSpec(job, replica, task, device_type, device_index) for job, task in servers]
        self._devices = itertools.cycle(specs)

    def __call__(self, op: Any) -> str:
        return next(self._devices).to_string()
