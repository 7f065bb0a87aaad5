"""tf.saved_model"""

from numbatf.lazy import attach as _attach
from numbatf.saved_model import (
    builder,
    constants,
    loader,
    main_op,
    signature_constants,
    signature_def_utils,
    tag_constants,
    utils,
)
from numbatf.saved_model.builder import Builder, simple_save
from numbatf.saved_model.constants import *
from numbatf.saved_model.loader import contains_saved_model, load, maybe_saved_model_directory
from numbatf.saved_model.main_op import main_op_with_restore
from numbatf.saved_model.signature_constants import *
from numbatf.saved_model.signature_def_utils import *
from numbatf.saved_model.tag_constants import *
from numbatf.saved_model.utils import *

__getattr__, __dir__ = _attach(__name__)
