# Written by `python -m tools.stubs`.
"""tf.keras.backend"""
from numbatf._made import keras_backend as _in_keras_backend
from numbatf.keras.activations import elu as elu
from numbatf.keras.activations import hard_sigmoid as hard_sigmoid
from numbatf.keras.activations import relu as relu
from numbatf.keras.activations import sigmoid as sigmoid
from numbatf.keras.activations import softmax as softmax
from numbatf.keras.activations import softplus as softplus
from numbatf.keras.activations import softsign as softsign
from numbatf.keras.activations import tanh as tanh
from numbatf.keras.backend.arrays import arange as arange
from numbatf.keras.backend.arrays import batch_flatten as batch_flatten
from numbatf.keras.backend.arrays import cast as cast
from numbatf.keras.backend.arrays import cast_to_floatx as cast_to_floatx
from numbatf.keras.backend.arrays import concatenate as concatenate
from numbatf.keras.backend.arrays import count_params as count_params
from numbatf.keras.backend.arrays import dtype as dtype
from numbatf.keras.backend.arrays import expand_dims as expand_dims
from numbatf.keras.backend.arrays import flatten as flatten
from numbatf.keras.backend.arrays import gather as gather
from numbatf.keras.backend.arrays import int_shape as int_shape
from numbatf.keras.backend.arrays import is_sparse as is_sparse
from numbatf.keras.backend.arrays import ndim as ndim
from numbatf.keras.backend.arrays import one_hot as one_hot
from numbatf.keras.backend.arrays import ones_like as ones_like
from numbatf.keras.backend.arrays import permute_dimensions as permute_dimensions
from numbatf.keras.backend.arrays import repeat as repeat
from numbatf.keras.backend.arrays import repeat_elements as repeat_elements
from numbatf.keras.backend.arrays import reshape as reshape
from numbatf.keras.backend.arrays import resize_images as resize_images
from numbatf.keras.backend.arrays import resize_volumes as resize_volumes
from numbatf.keras.backend.arrays import reverse as reverse
from numbatf.keras.backend.arrays import shape as shape
from numbatf.keras.backend.arrays import spatial_2d_padding as spatial_2d_padding
from numbatf.keras.backend.arrays import spatial_3d_padding as spatial_3d_padding
from numbatf.keras.backend.arrays import squeeze as squeeze
from numbatf.keras.backend.arrays import stack as stack
from numbatf.keras.backend.arrays import temporal_padding as temporal_padding
from numbatf.keras.backend.arrays import tile as tile
from numbatf.keras.backend.arrays import to_dense as to_dense
from numbatf.keras.backend.arrays import transpose as transpose
from numbatf.keras.backend.arrays import zeros_like as zeros_like
from numbatf.keras.backend.maths import argmax as argmax
from numbatf.keras.backend.maths import argmin as argmin
from numbatf.keras.backend.maths import batch_dot as batch_dot
from numbatf.keras.backend.maths import clip as clip
from numbatf.keras.backend.maths import cumprod as cumprod
from numbatf.keras.backend.maths import cumsum as cumsum
from numbatf.keras.backend.maths import dot as dot
from numbatf.keras.backend.maths import l2_normalize as l2_normalize
from numbatf.keras.backend.maths import pow as pow
from numbatf.keras.backend.maths import sqrt as sqrt
from numbatf.keras.backend.maths import std as std
from numbatf.keras.backend.maths import var as var
from numbatf.keras.backend.nets import batch_normalization as batch_normalization
from numbatf.keras.backend.nets import bias_add as bias_add
from numbatf.keras.backend.nets import conv1d as conv1d
from numbatf.keras.backend.nets import conv2d as conv2d
from numbatf.keras.backend.nets import conv2d_transpose as conv2d_transpose
from numbatf.keras.backend.nets import conv3d as conv3d
from numbatf.keras.backend.nets import ctc_batch_cost as ctc_batch_cost
from numbatf.keras.backend.nets import ctc_decode as ctc_decode
from numbatf.keras.backend.nets import ctc_label_dense_to_sparse as ctc_label_dense_to_sparse
from numbatf.keras.backend.nets import depthwise_conv2d as depthwise_conv2d
from numbatf.keras.backend.nets import dropout as dropout
from numbatf.keras.backend.nets import in_top_k as in_top_k
from numbatf.keras.backend.nets import local_conv1d as local_conv1d
from numbatf.keras.backend.nets import local_conv2d as local_conv2d
from numbatf.keras.backend.nets import normalize_batch_in_training as normalize_batch_in_training
from numbatf.keras.backend.nets import pool2d as pool2d
from numbatf.keras.backend.nets import pool3d as pool3d
from numbatf.keras.backend.nets import separable_conv2d as separable_conv2d
from numbatf.keras.backend.sequences import rnn as rnn
from numbatf.keras.backend.values import backend as backend
from numbatf.keras.backend.values import constant as constant
from numbatf.keras.backend.values import eval as eval
from numbatf.keras.backend.values import eye as eye
from numbatf.keras.backend.values import foldl as foldl
from numbatf.keras.backend.values import foldr as foldr
from numbatf.keras.backend.values import function as function
from numbatf.keras.backend.values import gradients as gradients
from numbatf.keras.backend.values import in_test_phase as in_test_phase
from numbatf.keras.backend.values import in_train_phase as in_train_phase
from numbatf.keras.backend.values import map_fn as map_fn
from numbatf.keras.backend.values import moving_average_update as moving_average_update
from numbatf.keras.backend.values import name_scope as name_scope
from numbatf.keras.backend.values import ones as ones
from numbatf.keras.backend.values import placeholder as placeholder
from numbatf.keras.backend.values import print_tensor as print_tensor
from numbatf.keras.backend.values import random_bernoulli as _random_binomial
from numbatf.keras.backend.values import random_bernoulli as random_bernoulli
from numbatf.keras.backend.values import random_normal as random_normal
from numbatf.keras.backend.values import random_normal_variable as random_normal_variable
from numbatf.keras.backend.values import random_uniform as random_uniform
from numbatf.keras.backend.values import random_uniform_variable as random_uniform_variable
from numbatf.keras.backend.values import stop_gradient as stop_gradient
from numbatf.keras.backend.values import switch as switch
from numbatf.keras.backend.values import truncated_normal as truncated_normal
from numbatf.keras.backend.values import update as update
from numbatf.keras.backend.values import update_add as update_add
from numbatf.keras.backend.values import update_sub as update_sub
from numbatf.keras.backend.values import variable as variable
from numbatf.keras.backend.values import zeros as zeros
from numbatf.keras.defaults import epsilon as epsilon
from numbatf.keras.defaults import floatx as floatx
from numbatf.keras.defaults import image_data_format as image_data_format
from numbatf.keras.defaults import set_epsilon as set_epsilon
from numbatf.keras.defaults import set_floatx as set_floatx
from numbatf.keras.defaults import set_image_data_format as set_image_data_format
from numbatf.keras.engine.state import batch_get_value as batch_get_value
from numbatf.keras.engine.state import batch_set_value as batch_set_value
from numbatf.keras.engine.state import clear_session as clear_session
from numbatf.keras.engine.state import get_session as get_session
from numbatf.keras.engine.state import get_uid as get_uid
from numbatf.keras.engine.state import get_value as get_value
from numbatf.keras.engine.state import is_keras_tensor as is_keras_tensor
from numbatf.keras.engine.state import learning_phase as learning_phase
from numbatf.keras.engine.state import learning_phase_scope as learning_phase_scope
from numbatf.keras.engine.state import reset_uids as reset_uids
from numbatf.keras.engine.state import set_learning_phase as set_learning_phase
from numbatf.keras.engine.state import set_session as set_session
from numbatf.keras.engine.state import set_value as set_value
from numbatf.keras.engine.state import track_variable as track_variable
from numbatf.keras.losses.crossentropy import binary_crossentropy as binary_crossentropy
from numbatf.keras.losses.crossentropy import binary_focal_crossentropy as binary_focal_crossentropy
from numbatf.keras.losses.crossentropy import categorical_crossentropy as categorical_crossentropy
from numbatf.keras.losses.crossentropy import categorical_focal_crossentropy as categorical_focal_crossentropy
from numbatf.keras.losses.crossentropy import sparse_categorical_crossentropy as sparse_categorical_crossentropy
abs = _in_keras_backend.abs
all = _in_keras_backend.all
any = _in_keras_backend.any
cos = _in_keras_backend.cos
equal = _in_keras_backend.equal
exp = _in_keras_backend.exp
greater = _in_keras_backend.greater
greater_equal = _in_keras_backend.greater_equal
less = _in_keras_backend.less
less_equal = _in_keras_backend.less_equal
log = _in_keras_backend.log
max = _in_keras_backend.max
maximum = _in_keras_backend.maximum
mean = _in_keras_backend.mean
min = _in_keras_backend.min
minimum = _in_keras_backend.minimum
not_equal = _in_keras_backend.not_equal
prod = _in_keras_backend.prod
random_binomial = _random_binomial
round = _in_keras_backend.round
sign = _in_keras_backend.sign
sin = _in_keras_backend.sin
square = _in_keras_backend.square
sum = _in_keras_backend.sum
