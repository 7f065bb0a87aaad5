"""The switches between TensorFlow 1 and 2 behaviour. numbatf starts as TensorFlow 1 does."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numbatf.graph import behaviour
from numbatf.graph import graph as graphs
from numbatf.graph.concrete import EAGER

__all__ = [
    "disable_eager_execution",
    "disable_tensor_equality",
    "disable_v2_behavior",
    "disable_v2_tensorshape",
    "enable_eager_execution",
    "enable_tensor_equality",
    "enable_v2_behavior",
    "enable_v2_tensorshape",
    "executing_eagerly",
    "executing_eagerly_outside_functions",
]


def executing_eagerly() -> bool:
    """Whether ops run as they are called, and not in a Session or a tf.function."""
    return graphs.get_default_graph().is_eager


def executing_eagerly_outside_functions() -> bool:
    """Whether execution is eager here, or outside the tf.function that is being traced."""
    return graphs.home_of(graphs.get_default_graph()).is_eager


def enable_eager_execution(
    config: Any = None, device_policy: Any = None, execution_mode: Any = None
) -> None:
    """From now on ops run as they are called. `config` may limit the threads and the GPUs."""
    from numbatf.runtime import executing, settings  # noqa: F401  (the first runs eager ops)
    from numbatf.runtime.recipes import MACHINE

    if config is not None:
        MACHINE.settings = settings.Settings.of(config)
        MACHINE.thread_limit = MACHINE.settings.thread_limit
    graphs.globally.is_eager = True


def disable_eager_execution() -> None:
    """Makes ops build a graph, as they do from the start."""
    graphs.globally.is_eager = False


def enable_v2_tensorshape() -> None:
    """Makes `shape[i]` an int or None."""
    behaviour.int_dimensions = True


def disable_v2_tensorshape() -> None:
    """Makes `shape[i]` a Dimension, as it is from the start."""
    behaviour.int_dimensions = False


def enable_tensor_equality() -> None:
    """Makes `==` on tensors compare their elements."""
    behaviour.elementwise_equality = True


def disable_tensor_equality() -> None:
    """Makes `==` on tensors compare their identity, as it does from the start."""
    behaviour.elementwise_equality = False


def enable_v2_behavior() -> None:
    """Chooses TensorFlow 2's behaviour: eager execution, and its shapes, `==` and variables."""
    enable_eager_execution()
    behaviour.int_dimensions = behaviour.elementwise_equality = behaviour.resource_variables = True


def disable_v2_behavior() -> None:
    """Chooses TensorFlow 1's behaviour, which is in force from the start."""
    disable_eager_execution()
    behaviour.int_dimensions = behaviour.elementwise_equality = behaviour.resource_variables = False


@contextmanager
def v2_behavior() -> Iterator[None]:
    """TensorFlow 2's behaviour for the length of a block, with no seed and no collections."""
    flags = behaviour.int_dimensions, behaviour.elementwise_equality, behaviour.resource_variables
    was_eager = graphs.globally.is_eager
    enable_v2_behavior()
    try:
        with EAGER.entered():
            yield
    finally:
        EAGER.reset()
        graphs.globally.is_eager = was_eager
        behaviour.int_dimensions, behaviour.elementwise_equality = flags[:2]
        behaviour.resource_variables = flags[2]
