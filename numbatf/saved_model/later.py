"""The names of tf.saved_model that are for objects, which load on first use."""

from numbatf.saved_model.loading import load as load_v2
from numbatf.saved_model.options import *
from numbatf.saved_model.saving import save
