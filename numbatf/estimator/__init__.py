"""tf.estimator"""

from numbatf.estimator import experimental, export, inputs
from numbatf.estimator.canned import *
from numbatf.estimator.config import RunConfig
from numbatf.estimator.estimator import Estimator
from numbatf.estimator.exporters import *
from numbatf.estimator.extending import *
from numbatf.estimator.heads import *
from numbatf.estimator.specs import EstimatorSpec, ModeKeys, WarmStartSettings
from numbatf.estimator.training import *
from numbatf.lazy import attach as _attach
from numbatf.supervision.hooks import *
from numbatf.supervision.profiling import ProfilerHook
from numbatf.supervision.recording import *
from numbatf.supervision.watching import *

__getattr__, __dir__ = _attach(__name__)
