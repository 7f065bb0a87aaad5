# Written by `python -m tools.stubs`.
"""tf.keras.utils"""
from numbatf.keras.engine.feeding import pack_x_y_sample_weight as pack_x_y_sample_weight
from numbatf.keras.engine.feeding import unpack_x_y_sample_weight as unpack_x_y_sample_weight
from numbatf.keras.engine.progress import Progbar as Progbar
from numbatf.keras.engine.progress import disable_interactive_logging as disable_interactive_logging
from numbatf.keras.engine.progress import enable_interactive_logging as enable_interactive_logging
from numbatf.keras.engine.progress import is_interactive_logging_enabled as is_interactive_logging_enabled
from numbatf.keras.seeding import set_random_seed as set_random_seed
from numbatf.keras.serialization import CustomObjectScope as CustomObjectScope
from numbatf.keras.serialization import CustomObjectScope as _custom_object_scope
from numbatf.keras.serialization import deserialize_keras_object as deserialize_keras_object
from numbatf.keras.serialization import get_custom_objects as get_custom_objects
from numbatf.keras.serialization import get_registered_name as get_registered_name
from numbatf.keras.serialization import get_registered_object as get_registered_object
from numbatf.keras.serialization import register_keras_serializable as register_keras_serializable
from numbatf.keras.serialization import serialize_keras_object as serialize_keras_object
from numbatf.keras.utils.ancestry import get_source_inputs as get_source_inputs
from numbatf.keras.utils.arrays import normalize as normalize
from numbatf.keras.utils.arrays import pad_sequences as pad_sequences
from numbatf.keras.utils.arrays import to_categorical as to_categorical
from numbatf.keras.utils.arrays import to_ordinal as to_ordinal
from numbatf.keras.utils.drawing import model_to_dot as model_to_dot
from numbatf.keras.utils.drawing import plot_model as plot_model
from numbatf.keras.utils.files import get_file as get_file
from numbatf.keras.utils.images import array_to_img as array_to_img
from numbatf.keras.utils.images import img_to_array as img_to_array
from numbatf.keras.utils.images import load_img as load_img
from numbatf.keras.utils.images import save_img as save_img
from numbatf.keras.utils.sequences import Sequence as Sequence
from numbatf.keras.utils.sequences import Sequence as _PyDataset
from numbatf.keras.utils.sources import image_dataset_from_directory as image_dataset_from_directory
from numbatf.keras.utils.sources import text_dataset_from_directory as text_dataset_from_directory
from numbatf.keras.utils.sources import timeseries_dataset_from_array as timeseries_dataset_from_array
PyDataset = _PyDataset
custom_object_scope = _custom_object_scope
