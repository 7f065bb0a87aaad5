"""tf.train"""

from numbatf.train.optimizer import Optimizer
from numbatf.train.optimizers import AdamOptimizer, GradientDescentOptimizer, MomentumOptimizer
from numbatf.train.steps import *
