"""The three settings that Keras's parts fall back on."""

from typing import Any

_settings: dict[str, Any] = {"epsilon": 1e-7, "floatx": "float32", "format": "channels_last"}


def _chosen(value: Any, what: str, *choices: str) -> str:
    if value not in choices:
        raise ValueError(f"Unknown {what} {value!r}: choose from {', '.join(choices)}")
    return str(getattr(value, "name", value))


def epsilon() -> float:
    """The small number that keeps logarithms and quotients finite."""
    return _settings["epsilon"]


def set_epsilon(value: float) -> None:
    """Changes `epsilon`."""
    _settings["epsilon"] = value


def floatx() -> str:
    """The name of the default floating-point dtype."""
    return _settings["floatx"]


def set_floatx(value: str) -> None:
    """Changes `floatx`."""
    _settings["floatx"] = _chosen(value, "floatx", "bfloat16", "float16", "float32", "float64")


def image_data_format() -> str:
    """Where images have their channels by default: "channels_last" or "channels_first"."""
    return _settings["format"]


def set_image_data_format(data_format: str) -> None:
    """Changes `image_data_format`."""
    _settings["format"] = _chosen(data_format, "data_format", "channels_first", "channels_last")
