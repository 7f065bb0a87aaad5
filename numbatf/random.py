"""tf.random"""

from numbatf.lazy import deferred as _deferred
from numbatf.ops.randoms import get_seed, set_random_seed, truncated_normal
from numbatf.ops.randoms import random_normal as normal
from numbatf.ops.randoms import random_uniform as uniform
from numbatf.ops.sampling.candidates import (
    all_candidate_sampler,
    fixed_unigram_candidate_sampler,
    learned_unigram_candidate_sampler,
    log_uniform_candidate_sampler,
    uniform_candidate_sampler,
)
from numbatf.ops.sampling.choices import categorical, multinomial
from numbatf.ops.sampling.choices import random_shuffle as shuffle
from numbatf.ops.sampling.distributions import random_gamma as gamma
from numbatf.ops.sampling.distributions import random_poisson as poisson
from numbatf.ops.sampling.stateless import (
    stateless_categorical,
    stateless_multinomial,
    stateless_normal,
    stateless_truncated_normal,
    stateless_uniform,
)

__getattr__, __dir__ = _deferred(__name__, {"numbatf.compat.v2.random": ["experimental"]})
