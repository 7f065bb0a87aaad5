"""tf.random, as TensorFlow 2 has it."""

from numbatf.compat.v2.random import experimental
from numbatf.ops.sampling.keyed import (
    fold_in,
    split,
    stateless_binomial,
    stateless_gamma,
    stateless_parameterized_truncated_normal,
    stateless_poisson,
)
from numbatf.ops.sampling.stateless import (
    Algorithm,
    stateless_categorical,
    stateless_normal,
    stateless_truncated_normal,
    stateless_uniform,
)
from numbatf.random import (
    all_candidate_sampler,
    categorical,
    fixed_unigram_candidate_sampler,
    gamma,
    learned_unigram_candidate_sampler,
    log_uniform_candidate_sampler,
    normal,
    shuffle,
    truncated_normal,
    uniform,
    uniform_candidate_sampler,
)
from numbatf.version2.randoms import (
    Generator,
    create_rng_state,
    get_global_generator,
    poisson,
    set_global_generator,
    set_seed,
)
