# Written by `python -m tools.stubs`.
"""tf.nn"""
from numbatf._made import nn as _in_nn
from numbatf.nn import rnn_cell as rnn_cell
from numbatf.ops.activations import bias_add as bias_add
from numbatf.ops.activations import dropout as dropout
from numbatf.ops.activations import l2_loss as l2_loss
from numbatf.ops.activations import log_softmax as log_softmax
from numbatf.ops.activations import relu as relu
from numbatf.ops.activations import softmax as softmax
from numbatf.ops.activations import xw_plus_b as xw_plus_b
from numbatf.ops.convolution import conv2d as conv2d
from numbatf.ops.convolution import conv2d_backprop_filter as conv2d_backprop_filter
from numbatf.ops.convolution import conv2d_backprop_input as conv2d_backprop_input
from numbatf.ops.convolution import conv3d as conv3d
from numbatf.ops.convolution import conv3d_backprop_filter_v2 as _conv3d_backprop_filter
from numbatf.ops.convolution import conv3d_backprop_filter_v2 as conv3d_backprop_filter_v2
from numbatf.ops.cross_entropy import log_poisson_loss as log_poisson_loss
from numbatf.ops.cross_entropy import sigmoid_cross_entropy_with_logits as sigmoid_cross_entropy_with_logits
from numbatf.ops.cross_entropy import softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits
from numbatf.ops.cross_entropy import softmax_cross_entropy_with_logits_v2 as softmax_cross_entropy_with_logits_v2
from numbatf.ops.cross_entropy import sparse_softmax_cross_entropy_with_logits as sparse_softmax_cross_entropy_with_logits
from numbatf.ops.cross_entropy import weighted_cross_entropy_with_logits as weighted_cross_entropy_with_logits
from numbatf.ops.exponentials import sigmoid as sigmoid
from numbatf.ops.exponentials import tanh as tanh
from numbatf.ops.indexing.blocks import depth_to_space as depth_to_space
from numbatf.ops.indexing.blocks import space_to_batch as space_to_batch
from numbatf.ops.indexing.blocks import space_to_depth as space_to_depth
from numbatf.ops.maths.counting import zero_fraction as zero_fraction
from numbatf.ops.maths.norms import l2_normalize as l2_normalize
from numbatf.ops.maths.smooth import softplus as softplus
from numbatf.ops.maths.smooth import softsign as softsign
from numbatf.ops.neural.batch_norm import fused_batch_norm as fused_batch_norm
from numbatf.ops.neural.convolutions import atrous_conv2d as atrous_conv2d
from numbatf.ops.neural.convolutions import atrous_conv2d_transpose as atrous_conv2d_transpose
from numbatf.ops.neural.convolutions import conv1d as conv1d
from numbatf.ops.neural.convolutions import conv1d_transpose as conv1d_transpose
from numbatf.ops.neural.convolutions import conv2d_transpose as conv2d_transpose
from numbatf.ops.neural.convolutions import conv3d_transpose as conv3d_transpose
from numbatf.ops.neural.convolutions import conv_transpose as conv_transpose
from numbatf.ops.neural.convolutions import convolution as convolution
from numbatf.ops.neural.convolutions import with_space_to_batch as with_space_to_batch
from numbatf.ops.neural.ctc import collapse_repeated as collapse_repeated
from numbatf.ops.neural.ctc import ctc_loss as ctc_loss
from numbatf.ops.neural.ctc import ctc_loss_v2 as ctc_loss_v2
from numbatf.ops.neural.ctc import ctc_unique_labels as ctc_unique_labels
from numbatf.ops.neural.decoders import ctc_beam_search_decoder as ctc_beam_search_decoder
from numbatf.ops.neural.decoders import ctc_beam_search_decoder_v2 as ctc_beam_search_decoder_v2
from numbatf.ops.neural.decoders import ctc_greedy_decoder as ctc_greedy_decoder
from numbatf.ops.neural.depthwise import depthwise_conv2d as depthwise_conv2d
from numbatf.ops.neural.depthwise import depthwise_conv2d_native as depthwise_conv2d_native
from numbatf.ops.neural.depthwise import depthwise_conv2d_native_backprop_filter as _depthwise_conv2d_backprop_filter
from numbatf.ops.neural.depthwise import depthwise_conv2d_native_backprop_filter as depthwise_conv2d_native_backprop_filter
from numbatf.ops.neural.depthwise import depthwise_conv2d_native_backprop_input as _depthwise_conv2d_backprop_input
from numbatf.ops.neural.depthwise import depthwise_conv2d_native_backprop_input as depthwise_conv2d_native_backprop_input
from numbatf.ops.neural.depthwise import separable_conv2d as separable_conv2d
from numbatf.ops.neural.embeddings import embedding_lookup as embedding_lookup
from numbatf.ops.neural.embeddings import embedding_lookup_sparse as embedding_lookup_sparse
from numbatf.ops.neural.embeddings import safe_embedding_lookup_sparse as safe_embedding_lookup_sparse
from numbatf.ops.neural.local_response import lrn as _local_response_normalization
from numbatf.ops.neural.local_response import lrn as lrn
from numbatf.ops.neural.morphology import dilation2d as dilation2d
from numbatf.ops.neural.morphology import erosion2d as erosion2d
from numbatf.ops.neural.pools import max_pool_with_argmax as max_pool_with_argmax
from numbatf.ops.neural.pools import pool as pool
from numbatf.ops.neural.quantized import quantized_conv2d as quantized_conv2d
from numbatf.ops.neural.quantized import quantized_relu_x as quantized_relu_x
from numbatf.ops.neural.rectifiers import crelu as crelu
from numbatf.ops.neural.rectifiers import elu as elu
from numbatf.ops.neural.rectifiers import leaky_relu as leaky_relu
from numbatf.ops.neural.rectifiers import relu6 as relu6
from numbatf.ops.neural.rectifiers import relu_layer as relu_layer
from numbatf.ops.neural.rectifiers import selu as selu
from numbatf.ops.neural.rectifiers import swish as swish
from numbatf.ops.neural.sampled import nce_loss as nce_loss
from numbatf.ops.neural.sampled import sampled_softmax_loss as sampled_softmax_loss
from numbatf.ops.neural.statistics import batch_norm_with_global_normalization as batch_norm_with_global_normalization
from numbatf.ops.neural.statistics import batch_normalization as batch_normalization
from numbatf.ops.neural.statistics import moments as moments
from numbatf.ops.neural.statistics import normalize_moments as normalize_moments
from numbatf.ops.neural.statistics import sufficient_statistics as sufficient_statistics
from numbatf.ops.neural.statistics import weighted_moments as weighted_moments
from numbatf.ops.neural.weighting import compute_average_loss as compute_average_loss
from numbatf.ops.neural.weighting import scale_regularization_loss as scale_regularization_loss
from numbatf.ops.pooling import avg_pool as _avg_pool2d
from numbatf.ops.pooling import avg_pool as avg_pool
from numbatf.ops.pooling import max_pool as max_pool
from numbatf.ops.pooling import max_pool2d as max_pool2d
from numbatf.ops.sampling.candidates import all_candidate_sampler as all_candidate_sampler
from numbatf.ops.sampling.candidates import compute_accidental_hits as compute_accidental_hits
from numbatf.ops.sampling.candidates import fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler
from numbatf.ops.segmenting.ranking import in_top_k as in_top_k
from numbatf.ops.segmenting.ranking import top_k as top_k
from numbatf.recurrent.looped import bidirectional_dynamic_rnn as bidirectional_dynamic_rnn
from numbatf.recurrent.looped import dynamic_rnn as dynamic_rnn
from numbatf.recurrent.looped import raw_rnn as raw_rnn
from numbatf.recurrent.unrolled import static_bidirectional_rnn as _bidirectional_rnn
from numbatf.recurrent.unrolled import static_bidirectional_rnn as static_bidirectional_rnn
from numbatf.recurrent.unrolled import static_rnn as _rnn
from numbatf.recurrent.unrolled import static_rnn as static_rnn
from numbatf.recurrent.unrolled import static_state_saving_rnn as static_state_saving_rnn
avg_pool1d = _in_nn.avg_pool1d
avg_pool2d = _avg_pool2d
avg_pool3d = _in_nn.avg_pool3d
avg_pool_v2 = _in_nn.avg_pool_v2
bidirectional_rnn = _bidirectional_rnn
conv3d_backprop_filter = _conv3d_backprop_filter
depthwise_conv2d_backprop_filter = _depthwise_conv2d_backprop_filter
depthwise_conv2d_backprop_input = _depthwise_conv2d_backprop_input
fractional_avg_pool = _in_nn.fractional_avg_pool
fractional_max_pool = _in_nn.fractional_max_pool
learned_unigram_candidate_sampler = _in_nn.learned_unigram_candidate_sampler
local_response_normalization = _local_response_normalization
log_uniform_candidate_sampler = _in_nn.log_uniform_candidate_sampler
max_pool1d = _in_nn.max_pool1d
max_pool3d = _in_nn.max_pool3d
max_pool_v2 = _in_nn.max_pool_v2
quantized_avg_pool = _in_nn.quantized_avg_pool
quantized_max_pool = _in_nn.quantized_max_pool
rnn = _rnn
uniform_candidate_sampler = _in_nn.uniform_candidate_sampler
