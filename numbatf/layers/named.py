"""Activations and initializers that a layer may be given by name."""

from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.ops.scoping import initializers

_ACTIVATIONS = ("elu", "relu", "selu", "sigmoid", "softmax", "softplus", "softsign", "tanh")
_INITIALIZERS: dict[str, Callable[[], Any]] = {
    "glorot_normal": initializers.GlorotNormal,
    "glorot_uniform": initializers.GlorotUniform,
    "he_normal": initializers.he_normal,
    "he_uniform": initializers.he_uniform,
    "identity": initializers.Identity,
    "lecun_normal": initializers.lecun_normal,
    "lecun_uniform": initializers.lecun_uniform,
    "ones": initializers.Ones,
    "orthogonal": initializers.Orthogonal,
    "random_normal": lambda: initializers.RandomNormal(stddev=0.05),
    "random_uniform": lambda: initializers.RandomUniform(-0.05, 0.05),
    "truncated_normal": lambda: initializers.TruncatedNormal(stddev=0.05),
    "zeros": initializers.Zeros,
}


def linear(x: Any) -> Any:
    """The activation that does nothing."""
    return x


def activation(given: Any) -> Callable[[Any], Any]:
    """The function that `given` is or names."""
    if callable(given):
        return given
    if given is None or given == "linear":
        return linear
    if not isinstance(given, str):
        raise TypeError(f"An activation must be a function or a name, not {given!r}")
    if given not in _ACTIVATIONS:
        raise ValueError(f"Unknown activation {given!r}: choose from {', '.join(_ACTIVATIONS)}")
    return getattr(ops, given)


def initializer(given: Any) -> Any:
    """The initializer that `given` is or names, or None."""
    if given is None or callable(given):
        return given
    if not isinstance(given, str) or given not in _INITIALIZERS:
        raise ValueError(
            f"An initializer must be callable or one of {', '.join(_INITIALIZERS)}, not {given!r}. "
            "For fixed values use tf.constant_initializer"
        )
    return _INITIALIZERS[given]()
