"""tf.contrib.opt"""

from numbatf.contrib.opt.external import *
from numbatf.contrib.opt.variants import *
from numbatf.contrib.opt.weight_decay import *
