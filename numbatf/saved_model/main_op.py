"""Ops for a SavedModel to run when it has been loaded."""

from typing import Any

from numbatf import ops
from numbatf.graph.tensor import Operation


def main_op() -> Operation:
    """An op that initializes all the variables and tables."""
    return ops.group(
        ops.global_variables_initializer(),
        ops.local_variables_initializer(),
        ops.tables_initializer(),
    )


def main_op_with_restore(restore_op_name: Any) -> Operation:
    """An op that is done when `main_op()` and the given op are."""
    with ops.control_dependencies([main_op()]):
        return ops.group(restore_op_name)
