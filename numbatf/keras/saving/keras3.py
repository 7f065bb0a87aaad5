"""Turns the configs of Keras 3 into those of Keras 2."""

import inspect
from collections.abc import Iterator
from typing import Any

from numbatf.keras.serialization import Family, get_registered_object

_CLASSES = Family("class", "layers", "initializers", "regularizers", "losses", "optimizers")
_RENAMED = {
    "InputLayer": {"batch_shape": "batch_input_shape"},
    "LeakyReLU": {"negative_slope": "alpha"},
}
_BASE = {"name", "trainable", "dtype", "batch_input_shape", "activity_regularizer", "autocast"}
# Arguments that Keras 2 lacks may be left out if they are empty, or have these values.
_USUAL = {"renorm_momentum": 0.99}
_HINTS = {"seed", "use_cudnn", "flash_attention", "data_format", "zero_output_for_mask", "dtype"}
_NEW_RULES = {"is_legacy_optimizer": False}
_OPS = {
    "Absolute": "math.abs",
    "Add": "math.add",
    "Any": "math.reduce_any",
    "Concatenate": "concat",
    "Divide": "math.truediv",
    "Equal": "math.equal",
    "Exp": "math.exp",
    "ExpandDims": "expand_dims",
    "LogicalAnd": "math.logical_and",
    "LogicalOr": "math.logical_or",
    "Matmul": "linalg.matmul",
    "Max": "math.reduce_max",
    "Mean": "math.reduce_mean",
    "Multiply": "math.multiply",
    "Negative": "math.negative",
    "NotEqual": "math.not_equal",
    "Power": "math.pow",
    "Sqrt": "math.sqrt",
    "Square": "math.square",
    "Subtract": "math.subtract",
    "Sum": "math.reduce_sum",
    "TrueDivide": "math.truediv",
}


def translated(value: Any) -> Any:
    """A config, with all that is nested in it, as Keras 2 would have written it."""
    if type(value) in (list, tuple):
        return type(value)(translated(item) for item in value)
    if not isinstance(value, dict):
        return value
    value = {key: translated(item) for key, item in value.items()}
    name, config = value.get("class_name"), value.get("config")
    if not isinstance(name, str) or not isinstance(config, dict):
        return value
    if name.endswith("DTypePolicy"):
        return config["name"]
    if "input_layers" in config:
        _rewire(config)
    elif "layers" not in config and not _is_op(value) and (kind := _built_in(name)):
        value["config"] = _arguments(kind, config)
    return value


def _built_in(name: str) -> type | None:
    kind = None if get_registered_object(name) else _CLASSES._built_in(name)
    return kind if inspect.isclass(kind) else None


def _is_op(described: dict[str, Any]) -> bool:
    """An .h5 file names no modules, and layers such as Add have the names of operations."""
    is_bare = described["class_name"] in _OPS and "trainable" not in described["config"]
    return is_bare or str(described.get("module")).startswith("keras.src.ops")


def _arguments(kind: type, config: dict[str, Any]) -> dict[str, Any]:
    """Without the arguments that only Keras 3 has. One that matters stays, to be refused."""
    known = set(_BASE) if hasattr(kind, "add_weight") else set()
    for base in kind.__mro__[:-1]:
        known.update(inspect.signature(base.__init__).parameters)  # type: ignore[misc]
    if hasattr(kind, "apply_gradients"):
        return {key: x for key, x in config.items() if key in known or x is not None} | _NEW_RULES
    renamed = _RENAMED.get(kind.__name__, {})
    config = {renamed.get(key, key): item for key, item in config.items()}

    def is_idle(key: str, item: Any) -> bool:
        is_hint = key in _HINTS and item != "channels_first"
        return item is None or item is False or is_hint or (key in _USUAL and item == _USUAL[key])

    return {key: item for key, item in config.items() if key in known or not is_idle(key, item)}


def _histories(value: Any) -> Iterator[list[Any]]:
    """The layer's name, the call and the output of each tensor among a call's arguments."""
    if isinstance(value, dict) and value.get("class_name") == "__keras_tensor__":
        yield value["config"]["keras_history"]
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _histories(item)


def _ends(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list) and value and isinstance(value[0], str):
        yield value
    else:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _ends(item)


def _rewire(config: dict[str, Any]) -> None:
    """Changes a functional model's operations to layers, and numbers its calls as Keras 2 does."""
    layers = config["layers"]
    calls = [call for layer in layers for call in layer.get("inbound_nodes", ())]
    if not calls or not all(isinstance(call, dict) and "args" in call for call in calls):
        return
    for call in calls:
        if not any(_histories(call["kwargs"].get("mask"))):
            call["kwargs"].pop("mask", None)
    references = [*_histories(calls), *_ends(config["output_layers"])]
    for layer in layers:
        if _is_op(layer):
            _to_layer(layer)
        elif "layers" in layer["config"]:  # in Keras 2 its call 0 is the one that made it
            own = [item for item in references if item[0] == layer["name"]]
            shift = 1 - min((item[1] for item in own), default=1)
            for item in own:
                item[1] += shift


def _to_layer(described: dict[str, Any]) -> None:
    name, kind = described["name"], described["class_name"]
    if kind not in _OPS:
        raise ValueError(
            f"numbatf cannot load keras.ops's {kind}, which the model uses as '{name}'. Build the "
            "model in code, and call its load_weights()."
        )
    options = {key: x for key, x in described["config"].items() if key in ("axis", "keepdims")}
    for call in described["inbound_nodes"]:
        call["kwargs"] |= options
    described.update(class_name="TFOpLambda", module="keras.layers", registered_name=None)
    described["config"] = {"name": name, "function": _OPS[kind]}
