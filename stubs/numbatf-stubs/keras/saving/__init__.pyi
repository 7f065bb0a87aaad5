# Written by `python -m tools.stubs`.
"""tf.keras.saving"""
from numbatf.keras.saving.configs import model_from_config as model_from_config
from numbatf.keras.saving.configs import model_from_json as model_from_json
from numbatf.keras.saving.formats import export as export
from numbatf.keras.saving.formats import load_model as load_model
from numbatf.keras.saving.formats import load_weights as load_weights
from numbatf.keras.saving.formats import save_model as save_model
from numbatf.keras.saving.formats import save_weights as save_weights
from numbatf.keras.serialization import CustomObjectScope as _custom_object_scope
from numbatf.keras.serialization import deserialize_keras_object as deserialize_keras_object
from numbatf.keras.serialization import get_custom_objects as get_custom_objects
from numbatf.keras.serialization import get_registered_name as get_registered_name
from numbatf.keras.serialization import get_registered_object as get_registered_object
from numbatf.keras.serialization import register_keras_serializable as register_keras_serializable
from numbatf.keras.serialization import serialize_keras_object as serialize_keras_object
custom_object_scope = _custom_object_scope
