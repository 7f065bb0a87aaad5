"""The names of tf.nn that load on first use."""

from numbatf.ops.indexing.blocks import depth_to_space, space_to_batch, space_to_depth
from numbatf.ops.maths.counting import zero_fraction
from numbatf.ops.maths.norms import l2_normalize
from numbatf.ops.maths.smooth import softplus, softsign
from numbatf.ops.neural import *
from numbatf.ops.sampling.candidates import (
    all_candidate_sampler,
    compute_accidental_hits,
    fixed_unigram_candidate_sampler,
    learned_unigram_candidate_sampler,
    log_uniform_candidate_sampler,
    uniform_candidate_sampler,
)
from numbatf.ops.segmenting.ranking import in_top_k, top_k
from numbatf.recurrent.exports import *
