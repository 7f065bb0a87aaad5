"""tf.keras.models"""

import typing as _typing

from numbatf.keras.engine.cloning import *
from numbatf.keras.engine.inputs import Input
from numbatf.keras.engine.model import *
from numbatf.keras.engine.sequential import *

_SAVING = "load_model", "model_from_config", "model_from_json", "save_model"


def __getattr__(name: str) -> _typing.Any:
    if name not in _SAVING:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from numbatf import keras

    return getattr(keras.saving, name)
