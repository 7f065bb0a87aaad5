"""tf.contrib.eager: the first form of eager execution."""

from numbatf.autodiff.custom import custom_gradient
from numbatf.checkpoints import Checkpoint
from numbatf.contrib.eager import metrics
from numbatf.contrib.eager.functions import *
from numbatf.contrib.eager.networks import Network, Saver, Sequential
from numbatf.eager import GradientTape
from numbatf.eager.functions import first_function as defun
from numbatf.eager.functions import first_function as function
from numbatf.graph.specs import TensorSpec
from numbatf.ops.variables import Variable
from numbatf.runtime.modes import enable_eager_execution, executing_eagerly
from numbatf.runtime.modes import executing_eagerly as in_eager_mode
from numbatf.tracking import AutoTrackable as Checkpointable
from numbatf.tracking.templates import make_template
from numbatf.version2.callbacks import py_function as py_func
from numbatf.version2.config import async_clear_error
