"""The switches between TensorFlow 1 and 2 behaviour. numbatf starts as TensorFlow 1 does."""

__all__ = ["disable_eager_execution", "disable_v2_behavior", "executing_eagerly"]


def executing_eagerly() -> bool:
    """Whether ops run as they are called, and not in a Session."""
    return False


def disable_eager_execution() -> None:
    """Makes ops build a graph, as they do from the start."""


def disable_v2_behavior() -> None:
    """Chooses TensorFlow 1's behaviour, which is in force from the start."""
