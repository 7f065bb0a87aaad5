"""Finding out, and seeing to it, that a Session's state has been initialized."""

from collections.abc import Sequence

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.convert import REGISTRY
from numbatf.graph.scopes import GraphKeys
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.variables import Variable

__all__ = [
    "assert_variables_initialized",
    "initialize_all_tables",
    "report_uninitialized_variables",
    "tables_initializer",
]


def _or_all(var_list: Sequence[Variable] | None) -> Sequence[Variable]:
    return ops.global_variables() + ops.local_variables() if var_list is None else var_list


def report_uninitialized_variables(
    var_list: Sequence[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """A vector of the names of those variables, by default of all, that have no value yet."""
    variables = _or_all(var_list)
    with ops.name_scope(name):
        names = ops.constant([variable.op.name for variable in variables], dtypes.string)
        if not variables:
            return names
        ready = ops.stack([ops.is_variable_initialized(variable) for variable in variables])
        return ops.boolean_mask(names, ops.logical_not(ready))


def assert_variables_initialized(var_list: Sequence[Variable] | None = None) -> Tensor | None:
    """A tensor whose run fails if a variable has no value. None if there are no variables."""
    ranks = [REGISTRY["Rank"](variable) for variable in _or_all(var_list)]
    return ops.stack(ranks) if len(ranks) > 1 else next(iter(ranks), None)


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An op that fills all the lookup tables of the default graph."""
    return ops.group(*ops.get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)


initialize_all_tables = tables_initializer
