# Written by `python -m tools.stubs`.
"""tf.random"""
from numbatf._made import nn as _in_nn
from numbatf.compat.v2.random import experimental as experimental
from numbatf.ops.randoms import get_seed as get_seed
from numbatf.ops.randoms import random_normal as _normal
from numbatf.ops.randoms import random_uniform as _uniform
from numbatf.ops.randoms import set_random_seed as set_random_seed
from numbatf.ops.randoms import truncated_normal as truncated_normal
from numbatf.ops.sampling.candidates import all_candidate_sampler as all_candidate_sampler
from numbatf.ops.sampling.candidates import fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler
from numbatf.ops.sampling.choices import categorical as categorical
from numbatf.ops.sampling.choices import multinomial as multinomial
from numbatf.ops.sampling.choices import random_shuffle as _shuffle
from numbatf.ops.sampling.distributions import random_gamma as _gamma
from numbatf.ops.sampling.distributions import random_poisson as _poisson
from numbatf.ops.sampling.stateless import stateless_categorical as stateless_categorical
from numbatf.ops.sampling.stateless import stateless_multinomial as stateless_multinomial
from numbatf.ops.sampling.stateless import stateless_normal as stateless_normal
from numbatf.ops.sampling.stateless import stateless_truncated_normal as stateless_truncated_normal
from numbatf.ops.sampling.stateless import stateless_uniform as stateless_uniform
gamma = _gamma
learned_unigram_candidate_sampler = _in_nn.learned_unigram_candidate_sampler
log_uniform_candidate_sampler = _in_nn.log_uniform_candidate_sampler
normal = _normal
poisson = _poisson
shuffle = _shuffle
uniform = _uniform
uniform_candidate_sampler = _in_nn.uniform_candidate_sampler
