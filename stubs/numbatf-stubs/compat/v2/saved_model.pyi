# Written by `python -m tools.stubs`.
"""tf.saved_model, as TensorFlow 2 has it."""
from builtins import int as _type_int
from builtins import str as _type_str
from numbatf.saved_model.loader import contains_saved_model as contains_saved_model
from numbatf.saved_model.loading import load as load
from numbatf.saved_model.options import Asset as Asset
from numbatf.saved_model.options import LoadOptions as LoadOptions
from numbatf.saved_model.options import SaveOptions as SaveOptions
from numbatf.saved_model.saving import save as save
ASSETS_DIRECTORY: _type_str
ASSETS_KEY: _type_str
CLASSIFY_INPUTS: _type_str
CLASSIFY_METHOD_NAME: _type_str
CLASSIFY_OUTPUT_CLASSES: _type_str
CLASSIFY_OUTPUT_SCORES: _type_str
DEFAULT_SERVING_SIGNATURE_DEF_KEY: _type_str
GPU: _type_str
LEGACY_INIT_OP_KEY: _type_str
MAIN_OP_KEY: _type_str
PREDICT_INPUTS: _type_str
PREDICT_METHOD_NAME: _type_str
PREDICT_OUTPUTS: _type_str
REGRESS_INPUTS: _type_str
REGRESS_METHOD_NAME: _type_str
REGRESS_OUTPUTS: _type_str
SAVED_MODEL_FILENAME_PB: _type_str
SAVED_MODEL_FILENAME_PBTXT: _type_str
SAVED_MODEL_SCHEMA_VERSION: _type_int
SERVING: _type_str
TPU: _type_str
TRAINING: _type_str
VARIABLES_DIRECTORY: _type_str
VARIABLES_FILENAME: _type_str
