# Written by `python -m tools.stubs`.
"""tf.saved_model"""
from builtins import int as _type_int
from builtins import str as _type_str
from numbatf.saved_model import builder as builder
from numbatf.saved_model import constants as constants
from numbatf.saved_model import loader as loader
from numbatf.saved_model import main_op as main_op
from numbatf.saved_model import signature_constants as signature_constants
from numbatf.saved_model import signature_def_utils as signature_def_utils
from numbatf.saved_model import tag_constants as tag_constants
from numbatf.saved_model import utils as utils
from numbatf.saved_model.builder import SavedModelBuilder as _Builder
from numbatf.saved_model.builder import simple_save as simple_save
from numbatf.saved_model.loader import contains_saved_model as _maybe_saved_model_directory
from numbatf.saved_model.loader import contains_saved_model as contains_saved_model
from numbatf.saved_model.loader import load as load
from numbatf.saved_model.loading import load as _load_v2
from numbatf.saved_model.main_op import main_op_with_restore as main_op_with_restore
from numbatf.saved_model.options import Asset as Asset
from numbatf.saved_model.options import LoadOptions as LoadOptions
from numbatf.saved_model.options import SaveOptions as SaveOptions
from numbatf.saved_model.saving import save as save
from numbatf.saved_model.signature_def_utils import build_signature_def as build_signature_def
from numbatf.saved_model.signature_def_utils import classification_signature_def as classification_signature_def
from numbatf.saved_model.signature_def_utils import is_valid_signature as is_valid_signature
from numbatf.saved_model.signature_def_utils import predict_signature_def as predict_signature_def
from numbatf.saved_model.signature_def_utils import regression_signature_def as regression_signature_def
from numbatf.saved_model.utils import build_tensor_info as build_tensor_info
from numbatf.saved_model.utils import get_tensor_from_tensor_info as get_tensor_from_tensor_info
ASSETS_DIRECTORY: _type_str
ASSETS_KEY: _type_str
Builder = _Builder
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
load_v2 = _load_v2
maybe_saved_model_directory = _maybe_saved_model_directory
