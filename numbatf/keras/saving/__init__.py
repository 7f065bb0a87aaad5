"""tf.keras.saving"""

from numbatf.keras.saving.configs import model_from_config, model_from_json
from numbatf.keras.saving.formats import *
from numbatf.keras.serialization import (
    custom_object_scope,
    deserialize_keras_object,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    register_keras_serializable,
    serialize_keras_object,
)
