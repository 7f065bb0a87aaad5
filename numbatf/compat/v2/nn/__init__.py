"""tf.nn, as TensorFlow 2 has it."""

from numbatf.compat.v2.nn import experimental
from numbatf.lazy import deferred as _deferred
from numbatf.nn import (
    all_candidate_sampler,
    atrous_conv2d,
    atrous_conv2d_transpose,
    avg_pool1d,
    avg_pool3d,
    batch_normalization,
    bias_add,
    collapse_repeated,
    compute_accidental_hits,
    compute_average_loss,
    conv1d_transpose,
    conv_transpose,
    ctc_unique_labels,
    depthwise_conv2d_backprop_filter,
    depthwise_conv2d_backprop_input,
    fixed_unigram_candidate_sampler,
    l2_loss,
    l2_normalize,
    learned_unigram_candidate_sampler,
    local_response_normalization,
    log_poisson_loss,
    lrn,
    max_pool1d,
    max_pool3d,
    normalize_moments,
    scale_regularization_loss,
    with_space_to_batch,
    zero_fraction,
)
from numbatf.ops.maths.rare import isotonic_regression
from numbatf.version2.arrays import depth_to_space, space_to_batch, space_to_depth
from numbatf.version2.elementwise import (
    elu,
    leaky_relu,
    relu,
    relu6,
    selu,
    sigmoid,
    softplus,
    softsign,
    tanh,
)
from numbatf.version2.maths import approx_max_k, approx_min_k, in_top_k, log_softmax, softmax, top_k
from numbatf.version2.neural import (
    batch_norm_with_global_normalization,
    crelu,
    ctc_beam_search_decoder,
    ctc_greedy_decoder,
    ctc_loss,
    dropout,
    embedding_lookup,
    embedding_lookup_sparse,
    gelu,
    moments,
    nce_loss,
    safe_embedding_lookup_sparse,
    sampled_softmax_loss,
    sigmoid_cross_entropy_with_logits,
    silu,
    softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
    sufficient_statistics,
    weighted_cross_entropy_with_logits,
    weighted_moments,
)
from numbatf.version2.neural import silu as swish
from numbatf.version2.windows import (
    avg_pool,
    avg_pool2d,
    conv1d,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    convolution,
    depthwise_conv2d,
    dilation2d,
    erosion2d,
    fractional_avg_pool,
    fractional_max_pool,
    max_pool,
    max_pool2d,
    max_pool_with_argmax,
    pool,
    separable_conv2d,
)

_WRAPPERS = "RNNCellDeviceWrapper", "RNNCellDropoutWrapper", "RNNCellResidualWrapper"
__getattr__, __dir__ = _deferred(__name__, {"numbatf.keras.layers.cell_wrappers": _WRAPPERS})
