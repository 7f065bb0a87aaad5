"""tf.debugging's switches, which look at each eager op as it runs."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf.graph import dtypes, errors, nest
from numbatf.graph.concrete import EAGER, EagerTensor
from numbatf.graph.record import Op
from numbatf.graph.tensor import user_line, whereabouts
from numbatf.runtime import executing

_on: set[str] = set()


def _switch(name: str, enabled: bool) -> None:
    """While no switch is on, ops pay nothing for them."""
    (_on.add if enabled else _on.discard)(name)
    EAGER.execute = _execute if _on else executing.execute


def _execute(definition: Op, arguments: Sequence[Any], attrs: dict[str, Any]) -> Any:
    result = executing.execute(definition, arguments, attrs)
    outputs = [y for y in nest.flatten(result) if isinstance(y, EagerTensor)]
    if "placement" in _on and outputs:
        print(f"Executing op {definition.name} in device {outputs[0].device}", file=sys.stderr)
    for y in outputs if "numerics" in _on else ():
        if y.dtype in dtypes.FLOATS and not np.isfinite(y).all():
            place = whereabouts(definition.name, definition.name, user_line())
            message = f"Detected Infinity or NaN in an output of shape {y.shape}\n{place}"
            raise errors.InvalidArgumentError(None, None, message)
    return result


def set_log_device_placement(enabled: bool) -> None:
    """Makes each eager op write its name and its device to stderr."""
    _switch("placement", enabled)


def get_log_device_placement() -> bool:
    """What `set_log_device_placement` was given."""
    return "placement" in _on


def enable_check_numerics(stack_height_limit: int = 30, path_length_limit: int = 50) -> None:
    """Makes the first eager op that gives an infinity or a NaN raise InvalidArgumentError.

    The ops of a tf.function are checked only after `tf.config.run_functions_eagerly(True)`.
    """
    _switch("numerics", True)


def disable_check_numerics() -> None:
    """Undoes `enable_check_numerics`."""
    _switch("numerics", False)
