# Written by `python -m tools.stubs`.
"""tf.contrib.slim: contrib's layers, variables and losses, with loops to train and evaluate."""
from builtins import dict as _type_dict
from builtins import int as _type_int
from builtins import list as _type_list
from numbatf import nn as nn
from numbatf._made import contrib_layers as _in_contrib_layers
from numbatf.contrib import losses as losses
from numbatf.contrib import metrics as metrics
from numbatf.contrib.framework.arg_scopes import add_arg_scope as add_arg_scope
from numbatf.contrib.framework.arg_scopes import arg_scope as arg_scope
from numbatf.contrib.framework.arg_scopes import arg_scope_func_key as arg_scope_func_key
from numbatf.contrib.framework.arg_scopes import arg_scoped_arguments as arg_scoped_arguments
from numbatf.contrib.framework.arg_scopes import current_arg_scope as current_arg_scope
from numbatf.contrib.framework.arg_scopes import has_arg_scope as has_arg_scope
from numbatf.contrib.framework.notices import deprecated as deprecated
from numbatf.contrib.framework.notices import deprecated_arg_values as deprecated_arg_values
from numbatf.contrib.framework.notices import deprecated_args as deprecated_args
from numbatf.contrib.framework.notices import experimental as experimental
from numbatf.contrib.framework.restoring import assign_from_checkpoint as assign_from_checkpoint
from numbatf.contrib.framework.restoring import assign_from_checkpoint_fn as assign_from_checkpoint_fn
from numbatf.contrib.framework.restoring import assign_from_values as assign_from_values
from numbatf.contrib.framework.restoring import assign_from_values_fn as assign_from_values_fn
from numbatf.contrib.framework.variables import VariableDeviceChooser as VariableDeviceChooser
from numbatf.contrib.framework.variables import add_model_variable as add_model_variable
from numbatf.contrib.framework.variables import assert_or_get_global_step as assert_or_get_global_step
from numbatf.contrib.framework.variables import filter_variables as filter_variables
from numbatf.contrib.framework.variables import get_local_variables as get_local_variables
from numbatf.contrib.framework.variables import get_model_variables as get_model_variables
from numbatf.contrib.framework.variables import get_trainable_variables as get_trainable_variables
from numbatf.contrib.framework.variables import get_unique_variable as get_unique_variable
from numbatf.contrib.framework.variables import get_variable_full_name as get_variable_full_name
from numbatf.contrib.framework.variables import get_variables as get_variables
from numbatf.contrib.framework.variables import get_variables_by_name as get_variables_by_name
from numbatf.contrib.framework.variables import get_variables_by_suffix as get_variables_by_suffix
from numbatf.contrib.framework.variables import get_variables_to_restore as get_variables_to_restore
from numbatf.contrib.framework.variables import global_variable as global_variable
from numbatf.contrib.framework.variables import local_variable as local_variable
from numbatf.contrib.framework.variables import model_variable as model_variable
from numbatf.contrib.framework.variables import variable as variable
from numbatf.contrib.framework.variables import zero_initializer as zero_initializer
from numbatf.contrib.layers import initializers as initializers
from numbatf.contrib.layers import layers as layers
from numbatf.contrib.layers import regularizers as regularizers
from numbatf.contrib.layers import utils as utils
from numbatf.contrib.layers.divisive import GDN as GDN
from numbatf.contrib.layers.embedding_ops import bow_encoder as bow_encoder
from numbatf.contrib.layers.embedding_ops import embed_sequence as embed_sequence
from numbatf.contrib.layers.embedding_ops import embedding_lookup_unique as embedding_lookup_unique
from numbatf.contrib.layers.embedding_ops import safe_embedding_lookup_sparse as safe_embedding_lookup_sparse
from numbatf.contrib.layers.embedding_ops import scattered_embedding_lookup as scattered_embedding_lookup
from numbatf.contrib.layers.embedding_ops import scattered_embedding_lookup_sparse as scattered_embedding_lookup_sparse
from numbatf.contrib.layers.embedding_ops import sparse_feature_cross as sparse_feature_cross
from numbatf.contrib.layers.feature_column import bucketized_column as bucketized_column
from numbatf.contrib.layers.feature_column import crossed_column as crossed_column
from numbatf.contrib.layers.feature_column import embedding_column as embedding_column
from numbatf.contrib.layers.feature_column import make_place_holder_tensors_for_base_features as make_place_holder_tensors_for_base_features
from numbatf.contrib.layers.feature_column import one_hot_column as one_hot_column
from numbatf.contrib.layers.feature_column import real_valued_column as real_valued_column
from numbatf.contrib.layers.feature_column import scattered_embedding_column as scattered_embedding_column
from numbatf.contrib.layers.feature_column import shared_embedding_columns as shared_embedding_columns
from numbatf.contrib.layers.feature_column import sparse_column_with_hash_bucket as sparse_column_with_hash_bucket
from numbatf.contrib.layers.feature_column import sparse_column_with_integerized_feature as sparse_column_with_integerized_feature
from numbatf.contrib.layers.feature_column import sparse_column_with_keys as sparse_column_with_keys
from numbatf.contrib.layers.feature_column import sparse_column_with_vocabulary_file as sparse_column_with_vocabulary_file
from numbatf.contrib.layers.feature_column import weighted_sparse_column as weighted_sparse_column
from numbatf.contrib.layers.feature_column_ops import check_feature_columns as check_feature_columns
from numbatf.contrib.layers.feature_column_ops import infer_real_valued_columns as infer_real_valued_columns
from numbatf.contrib.layers.feature_column_ops import input_from_feature_columns as input_from_feature_columns
from numbatf.contrib.layers.feature_column_ops import joint_weighted_sum_from_feature_columns as joint_weighted_sum_from_feature_columns
from numbatf.contrib.layers.feature_column_ops import sequence_input_from_feature_columns as sequence_input_from_feature_columns
from numbatf.contrib.layers.feature_column_ops import transform_features as transform_features
from numbatf.contrib.layers.feature_column_ops import weighted_sum_from_feature_columns as weighted_sum_from_feature_columns
from numbatf.contrib.layers.feature_specs import create_feature_spec_for_parsing as create_feature_spec_for_parsing
from numbatf.contrib.layers.feature_specs import parse_feature_columns_from_examples as parse_feature_columns_from_examples
from numbatf.contrib.layers.feature_specs import parse_feature_columns_from_sequence_examples as parse_feature_columns_from_sequence_examples
from numbatf.contrib.layers.initializers import variance_scaling_initializer as variance_scaling_initializer
from numbatf.contrib.layers.initializers import xavier_initializer as _xavier_initializer_conv2d
from numbatf.contrib.layers.initializers import xavier_initializer as xavier_initializer
from numbatf.contrib.layers.normalization import batch_norm as batch_norm
from numbatf.contrib.layers.normalization import group_norm as group_norm
from numbatf.contrib.layers.normalization import instance_norm as instance_norm
from numbatf.contrib.layers.normalization import layer_norm as layer_norm
from numbatf.contrib.layers.normalization import unit_norm as unit_norm
from numbatf.contrib.layers.optimizers import adaptive_clipping_fn as adaptive_clipping_fn
from numbatf.contrib.layers.optimizers import optimize_loss as optimize_loss
from numbatf.contrib.layers.regularizers import apply_regularization as apply_regularization
from numbatf.contrib.layers.regularizers import l1_l2_regularizer as l1_l2_regularizer
from numbatf.contrib.layers.regularizers import l1_regularizer as l1_regularizer
from numbatf.contrib.layers.regularizers import l2_regularizer as l2_regularizer
from numbatf.contrib.layers.regularizers import sum_regularizer as sum_regularizer
from numbatf.contrib.layers.reversible import RevBlock as RevBlock
from numbatf.contrib.layers.reversible import rev_block as rev_block
from numbatf.contrib.layers.summaries import summarize_activation as summarize_activation
from numbatf.contrib.layers.summaries import summarize_activations as summarize_activations
from numbatf.contrib.layers.summaries import summarize_collection as summarize_collection
from numbatf.contrib.layers.summaries import summarize_tensor as summarize_tensor
from numbatf.contrib.layers.summaries import summarize_tensors as summarize_tensors
from numbatf.contrib.layers.target_column import ProblemType as ProblemType
from numbatf.contrib.layers.target_column import binary_svm_target as binary_svm_target
from numbatf.contrib.layers.target_column import get_default_binary_metrics_for_eval as get_default_binary_metrics_for_eval
from numbatf.contrib.layers.target_column import multi_class_target as multi_class_target
from numbatf.contrib.layers.target_column import regression_target as regression_target
from numbatf.contrib.layers.unweighted import dense_to_sparse as dense_to_sparse
from numbatf.contrib.layers.unweighted import dropout as dropout
from numbatf.contrib.layers.unweighted import flatten as flatten
from numbatf.contrib.layers.unweighted import images_to_sequence as images_to_sequence
from numbatf.contrib.layers.unweighted import maxout as maxout
from numbatf.contrib.layers.unweighted import one_hot_encoding as one_hot_encoding
from numbatf.contrib.layers.unweighted import pool as pool
from numbatf.contrib.layers.unweighted import repeat as repeat
from numbatf.contrib.layers.unweighted import scale_gradient as scale_gradient
from numbatf.contrib.layers.unweighted import sequence_to_images as sequence_to_images
from numbatf.contrib.layers.unweighted import softmax as softmax
from numbatf.contrib.layers.unweighted import spatial_softmax as spatial_softmax
from numbatf.contrib.layers.unweighted import stack as stack
from numbatf.contrib.layers.weighted import bias_add as bias_add
from numbatf.contrib.layers.weighted import convolution as convolution
from numbatf.contrib.layers.weighted import convolution2d_in_plane as _conv2d_in_plane
from numbatf.contrib.layers.weighted import convolution2d_in_plane as convolution2d_in_plane
from numbatf.contrib.layers.weighted import convolution2d_transpose as _conv2d_transpose
from numbatf.contrib.layers.weighted import convolution2d_transpose as convolution2d_transpose
from numbatf.contrib.layers.weighted import convolution3d_transpose as _conv3d_transpose
from numbatf.contrib.layers.weighted import convolution3d_transpose as convolution3d_transpose
from numbatf.contrib.layers.weighted import fully_connected as fully_connected
from numbatf.contrib.layers.weighted import legacy_fully_connected as legacy_fully_connected
from numbatf.contrib.layers.weighted import separable_convolution2d as _separable_conv2d
from numbatf.contrib.layers.weighted import separable_convolution2d as separable_convolution2d
from numbatf.contrib.slim import data_decoder as data_decoder
from numbatf.contrib.slim import data_provider as data_provider
from numbatf.contrib.slim import dataset as dataset
from numbatf.contrib.slim import dataset_data_provider as dataset_data_provider
from numbatf.contrib.slim import evaluation as evaluation
from numbatf.contrib.slim import feature_column as feature_column
from numbatf.contrib.slim import learning as learning
from numbatf.contrib.slim import model_analyzer as model_analyzer
from numbatf.contrib.slim import nets as nets
from numbatf.contrib.slim import parallel_reader as parallel_reader
from numbatf.contrib.slim import prefetch_queue as prefetch_queue
from numbatf.contrib.slim import queues as queues
from numbatf.contrib.slim import summaries as summaries
from numbatf.contrib.slim import tfexample_decoder as tfexample_decoder
from numbatf.ops import variables as variables
from numbatf.ops.neural.embeddings import embedding_lookup_sparse as _embedding_lookup_sparse_with_distributed_aggregation
from numbatf.ops.segmenting.buckets import bucketize as bucketize
from numbatf.train.steps import assert_global_step as assert_global_step
from numbatf.train.steps import create_global_step as create_global_step
from numbatf.train.steps import get_global_step as get_global_step
from numbatf.train.steps import get_or_create_global_step as get_or_create_global_step
OPTIMIZER_CLS_NAMES: _type_dict
OPTIMIZER_SUMMARIES: _type_list
SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY: _type_int
avg_pool2d = _in_contrib_layers.avg_pool2d
avg_pool3d = _in_contrib_layers.avg_pool3d
conv1d = _in_contrib_layers.conv1d
conv2d = _in_contrib_layers.conv2d
conv2d_in_plane = _conv2d_in_plane
conv2d_transpose = _conv2d_transpose
conv3d = _in_contrib_layers.conv3d
conv3d_transpose = _conv3d_transpose
convolution1d = _in_contrib_layers.conv1d
convolution2d = _in_contrib_layers.conv2d
convolution3d = _in_contrib_layers.conv3d
elu = _in_contrib_layers.elu
embedding_lookup_sparse_with_distributed_aggregation = _embedding_lookup_sparse_with_distributed_aggregation
gdn = _in_contrib_layers.gdn
legacy_linear = _in_contrib_layers.legacy_linear
legacy_relu = _in_contrib_layers.legacy_relu
linear = _in_contrib_layers.linear
max_pool2d = _in_contrib_layers.max_pool2d
max_pool3d = _in_contrib_layers.max_pool3d
relu = _in_contrib_layers.relu
relu6 = _in_contrib_layers.relu6
separable_conv2d = _separable_conv2d
summarize_biases = _in_contrib_layers.summarize_biases
summarize_variables = _in_contrib_layers.summarize_variables
summarize_weights = _in_contrib_layers.summarize_weights
xavier_initializer_conv2d = _xavier_initializer_conv2d
