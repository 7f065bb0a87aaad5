"""tf.saved_model, as TensorFlow 2 has it."""

from numbatf.saved_model.constants import *
from numbatf.saved_model.loader import contains_saved_model
from numbatf.saved_model.loading import load
from numbatf.saved_model.options import *
from numbatf.saved_model.saving import save
from numbatf.saved_model.signature_constants import *
from numbatf.saved_model.tag_constants import *
