# Written by `python -m tools.stubs`.
"""tf.random, as TensorFlow 2 has it."""
from numbatf._made import nn as _in_nn
from numbatf.compat.v2.random import experimental as experimental
from numbatf.ops.randoms import random_normal as _normal
from numbatf.ops.randoms import random_uniform as _uniform
from numbatf.ops.randoms import truncated_normal as truncated_normal
from numbatf.ops.sampling.candidates import all_candidate_sampler as all_candidate_sampler
from numbatf.ops.sampling.candidates import fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler
from numbatf.ops.sampling.choices import categorical as categorical
from numbatf.ops.sampling.choices import random_shuffle as _shuffle
from numbatf.ops.sampling.distributions import random_gamma as _gamma
from numbatf.ops.sampling.keyed import fold_in as fold_in
from numbatf.ops.sampling.keyed import split as split
from numbatf.ops.sampling.keyed import stateless_binomial as stateless_binomial
from numbatf.ops.sampling.keyed import stateless_gamma as stateless_gamma
from numbatf.ops.sampling.keyed import stateless_parameterized_truncated_normal as stateless_parameterized_truncated_normal
from numbatf.ops.sampling.keyed import stateless_poisson as stateless_poisson
from numbatf.ops.sampling.stateless import Algorithm as Algorithm
from numbatf.ops.sampling.stateless import stateless_categorical as stateless_categorical
from numbatf.ops.sampling.stateless import stateless_normal as stateless_normal
from numbatf.ops.sampling.stateless import stateless_truncated_normal as stateless_truncated_normal
from numbatf.ops.sampling.stateless import stateless_uniform as stateless_uniform
from numbatf.version2.randoms import Generator as Generator
from numbatf.version2.randoms import create_rng_state as create_rng_state
from numbatf.version2.randoms import get_global_generator as get_global_generator
from numbatf.version2.randoms import poisson as poisson
from numbatf.version2.randoms import set_global_generator as set_global_generator
from numbatf.version2.randoms import set_seed as set_seed
gamma = _gamma
learned_unigram_candidate_sampler = _in_nn.learned_unigram_candidate_sampler
log_uniform_candidate_sampler = _in_nn.log_uniform_candidate_sampler
normal = _normal
shuffle = _shuffle
uniform = _uniform
uniform_candidate_sampler = _in_nn.uniform_candidate_sampler
