# Written by `python -m tools.stubs`.
"""tf.contrib.opt"""
from numbatf.contrib.opt import external as external
from numbatf.contrib.opt import variants as variants
from numbatf.contrib.opt import weight_decay as weight_decay
from numbatf.contrib.opt.external import ScipyOptimizerInterface as ScipyOptimizerInterface
from numbatf.contrib.opt.variants import AdaMaxOptimizer as AdaMaxOptimizer
from numbatf.contrib.opt.variants import LazyAdamOptimizer as LazyAdamOptimizer
from numbatf.contrib.opt.variants import NadamOptimizer as NadamOptimizer
from numbatf.contrib.opt.weight_decay import AdamWOptimizer as AdamWOptimizer
from numbatf.contrib.opt.weight_decay import DecoupledWeightDecayExtension as DecoupledWeightDecayExtension
from numbatf.contrib.opt.weight_decay import MomentumWOptimizer as MomentumWOptimizer
from numbatf.contrib.opt.weight_decay import extend_with_decoupled_weight_decay as extend_with_decoupled_weight_decay
