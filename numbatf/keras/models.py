"""tf.keras.models"""

from numbatf.keras.engine.cloning import *
from numbatf.keras.engine.inputs import Input
from numbatf.keras.engine.model import *
from numbatf.keras.engine.sequential import *
from numbatf.lazy import deferred as _deferred

_SAVING = "load_model", "model_from_config", "model_from_json", "save_model"
__getattr__, __dir__ = _deferred(__name__, {"numbatf.keras.saving": _SAVING})
