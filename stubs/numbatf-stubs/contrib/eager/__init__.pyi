# Written by `python -m tools.stubs`.
"""tf.contrib.eager: the first form of eager execution."""
from builtins import int as _type_int
from numbatf.autodiff.custom import custom_gradient as custom_gradient
from numbatf.checkpoints.objects import Checkpoint as Checkpoint
from numbatf.contrib.eager import functions as functions
from numbatf.contrib.eager import metrics as metrics
from numbatf.contrib.eager import networks as networks
from numbatf.contrib.eager.functions import Iterator as Iterator
from numbatf.contrib.eager.functions import get_optimizer_variables as get_optimizer_variables
from numbatf.contrib.eager.functions import gradients_function as gradients_function
from numbatf.contrib.eager.functions import implicit_gradients as implicit_gradients
from numbatf.contrib.eager.functions import implicit_value_and_gradients as implicit_value_and_gradients
from numbatf.contrib.eager.functions import list_devices as list_devices
from numbatf.contrib.eager.functions import num_gpus as num_gpus
from numbatf.contrib.eager.functions import run as run
from numbatf.contrib.eager.functions import value_and_gradients_function as value_and_gradients_function
from numbatf.contrib.eager.networks import Network as Network
from numbatf.contrib.eager.networks import Saver as Saver
from numbatf.contrib.eager.networks import Sequential as Sequential
from numbatf.eager.functions import first_function as _defun
from numbatf.eager.functions import first_function as _function
from numbatf.eager.tape import GradientTape as GradientTape
from numbatf.graph.specs import TensorSpec as TensorSpec
from numbatf.ops.variables import Variable as Variable
from numbatf.runtime.modes import enable_eager_execution as enable_eager_execution
from numbatf.runtime.modes import executing_eagerly as _in_eager_mode
from numbatf.runtime.modes import executing_eagerly as executing_eagerly
from numbatf.tracking.templates import make_template as make_template
from numbatf.tracking.trackables import AutoTrackable as _Checkpointable
from numbatf.version2.callbacks import py_function as _py_func
from numbatf.version2.config import async_clear_error as async_clear_error
ASYNC: _type_int
Checkpointable = _Checkpointable
DEVICE_PLACEMENT_EXPLICIT: _type_int
DEVICE_PLACEMENT_SILENT: _type_int
DEVICE_PLACEMENT_WARN: _type_int
SYNC: _type_int
defun = _defun
function = _function
in_eager_mode = _in_eager_mode
py_func = _py_func
