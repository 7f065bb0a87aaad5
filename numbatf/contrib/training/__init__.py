"""tf.contrib.training"""

from numbatf.checkpoints.state import checkpoints_iterator, wait_for_new_checkpoint
from numbatf.contrib.training.gradients import *
from numbatf.contrib.training.hparams import *
from numbatf.contrib.training.stepping import *
from numbatf.supervision.evaluating import *
