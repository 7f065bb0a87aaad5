"""Optimizers from their names and configs."""

from typing import Any

from numbatf import keras, train
from numbatf.keras.optimizers.base import Optimizer
from numbatf.keras.serialization import Family

__all__ = ["deserialize", "get", "serialize"]

_current = Family("optimizer", "optimizers", caseless=True)
_legacy = Family("optimizer", "optimizers.legacy", "optimizers", caseless=True)


def serialize(optimizer: Any, use_legacy_format: bool = False) -> Any:
    """The optimizer's class name and config."""
    return _current.serialize(optimizer, use_legacy_format)


def deserialize(
    config: dict[str, Any],
    custom_objects: Any = None,
    use_legacy_format: bool = False,
    use_legacy_optimizer: bool = False,
) -> Any:
    """The optimizer that `serialize` described. One saved before Keras 2.11 is a legacy one."""
    settings = config.get("config", {})
    is_legacy = settings.get("is_legacy_optimizer", "decay" in settings)
    family = _legacy if is_legacy or use_legacy_optimizer else _current
    # An .h5 file has today's optimizers under names such as "Custom>Adam" and "...V3".
    name = str(config.get("class_name"))
    bare = name.removeprefix("Custom>").removesuffix("V3")
    if name not in (custom_objects or ()) and hasattr(keras.optimizers, bare):
        config = {**config, "class_name": bare}
    return family.deserialize(config, custom_objects)


def get(identifier: Any, use_legacy_optimizer: bool = False) -> Any:
    """The optimizer that `identifier` is, names or describes. It may be one of tf.train's."""
    if isinstance(identifier, Optimizer | train.Optimizer):
        return identifier
    if isinstance(identifier, str):
        identifier = {"class_name": identifier, "config": {}}
    if not isinstance(identifier, dict):
        raise ValueError(f"Could not interpret optimizer identifier: {identifier!r}")
    return deserialize(identifier, use_legacy_optimizer=use_legacy_optimizer)
