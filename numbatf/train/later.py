"""The names of tf.train that load on first use."""

from numbatf.checkpoints import *
from numbatf.train.adaptive import *
from numbatf.train.averages import *
from numbatf.train.schedules import *
