# Written by `python -m tools.stubs`.
"""TensorFlow 2's API: `import numbatf.compat.v2 as tf`. It only re-exports."""
from numbatf import audio as audio
from numbatf import autograph as autograph
from numbatf import compat as compat
from numbatf import distribute as distribute
from numbatf import errors as errors
from numbatf import lookup as lookup
from numbatf import nest as nest
from numbatf import quantization as quantization
from numbatf import queue as queue
from numbatf import signal as signal
from numbatf._made import compat_v2 as _in_compat_v2
from numbatf._made import numbatf as _in_numbatf
from numbatf.autodiff.backprop import AggregationMethod as AggregationMethod
from numbatf.autodiff.backprop import UnconnectedGradients as UnconnectedGradients
from numbatf.autodiff.custom import RegisterGradient as RegisterGradient
from numbatf.autodiff.custom import custom_gradient as custom_gradient
from numbatf.autodiff.custom import grad_pass_through as grad_pass_through
from numbatf.autodiff.custom import no_gradient as no_gradient
from numbatf.autodiff.custom import recompute_grad as recompute_grad
from numbatf.compat.v2 import autodiff as autodiff
from numbatf.compat.v2 import bitwise as bitwise
from numbatf.compat.v2 import config as config
from numbatf.compat.v2 import data as data
from numbatf.compat.v2 import debugging as debugging
from numbatf.compat.v2 import dtypes as dtypes
from numbatf.compat.v2 import estimator as estimator
from numbatf.compat.v2 import experimental as experimental
from numbatf.compat.v2 import feature_column as feature_column
from numbatf.compat.v2 import graph_util as graph_util
from numbatf.compat.v2 import image as image
from numbatf.compat.v2 import io as io
from numbatf.compat.v2 import keras as keras
from numbatf.compat.v2 import linalg as linalg
from numbatf.compat.v2 import math as math
from numbatf.compat.v2 import nn as nn
from numbatf.compat.v2 import ragged as ragged
from numbatf.compat.v2 import random as random
from numbatf.compat.v2 import raw_ops as raw_ops
from numbatf.compat.v2 import saved_model as saved_model
from numbatf.compat.v2 import sets as sets
from numbatf.compat.v2 import sparse as sparse
from numbatf.compat.v2 import strings as strings
from numbatf.compat.v2 import summary as summary
from numbatf.compat.v2 import sysconfig as sysconfig
from numbatf.compat.v2 import test as test
from numbatf.compat.v2 import train as train
from numbatf.compat.v2 import types as types
from numbatf.compat.v2 import version as version
from numbatf.data.composites import RaggedTensorSpec as RaggedTensorSpec
from numbatf.data.composites import SparseTensorSpec as SparseTensorSpec
from numbatf.data.composites import TypeSpec as TypeSpec
from numbatf.data.optionals import OptionalSpec as OptionalSpec
from numbatf.eager.functions import function as function
from numbatf.eager.functions import inside_function as inside_function
from numbatf.eager.tape import GradientTape as GradientTape
from numbatf.formats.importing import import_graph_def as import_graph_def
from numbatf.formats.tensors import make_ndarray as make_ndarray
from numbatf.formats.tensors import make_tensor_proto as make_tensor_proto
from numbatf.graph.convert import register_tensor_conversion_function as register_tensor_conversion_function
from numbatf.graph.devices import DeviceSpec as DeviceSpec
from numbatf.graph.dtypes import DType as DType
from numbatf.graph.dtypes import DType as _type_DType
from numbatf.graph.dtypes import as_dtype as as_dtype
from numbatf.graph.graph import Graph as Graph
from numbatf.graph.scopes import control_dependencies as control_dependencies
from numbatf.graph.scopes import init_scope as init_scope
from numbatf.graph.shapes import TensorShape as TensorShape
from numbatf.graph.specs import TensorSpec as TensorSpec
from numbatf.graph.static import get_static_value as get_static_value
from numbatf.graph.tensor import Operation as Operation
from numbatf.graph.tensor import Tensor as Tensor
from numbatf.keras import initializers as initializers
from numbatf.keras import losses as losses
from numbatf.keras import metrics as metrics
from numbatf.keras import optimizers as optimizers
from numbatf.ops.arithmetic import clip_by_value as clip_by_value
from numbatf.ops.casts import bitcast as bitcast
from numbatf.ops.casts import cast as cast
from numbatf.ops.checks.assertion import Assert as Assert
from numbatf.ops.checks.callbacks import timestamp as timestamp
from numbatf.ops.checks.printing import print as print
from numbatf.ops.flow.arrays import TensorArray as TensorArray
from numbatf.ops.flow.conditionals import case as case
from numbatf.ops.flow.conditionals import switch_case as switch_case
from numbatf.ops.flow.functional import scan as scan
from numbatf.ops.grouping import group as group
from numbatf.ops.grouping import no_op as no_op
from numbatf.ops.indexed_slices import IndexedSlices as IndexedSlices
from numbatf.ops.indexing.blocks import required_space_to_batch_paddings as required_space_to_batch_paddings
from numbatf.ops.indexing.blocks import space_to_batch_nd as space_to_batch_nd
from numbatf.ops.indexing.grids import meshgrid as meshgrid
from numbatf.ops.indexing.grids import repeat as repeat
from numbatf.ops.indexing.grids import searchsorted as searchsorted
from numbatf.ops.indexing.grids import unravel_index as unravel_index
from numbatf.ops.indexing.partitioning import dynamic_partition as dynamic_partition
from numbatf.ops.indexing.partitioning import dynamic_stitch as dynamic_stitch
from numbatf.ops.indexing.partitioning import unique as unique
from numbatf.ops.indexing.partitioning import unique_with_counts as unique_with_counts
from numbatf.ops.indexing.passing import broadcast_dynamic_shape as broadcast_dynamic_shape
from numbatf.ops.indexing.passing import broadcast_static_shape as broadcast_static_shape
from numbatf.ops.indexing.passing import ensure_shape as ensure_shape
from numbatf.ops.indexing.passing import guarantee_const as guarantee_const
from numbatf.ops.indexing.passing import identity_n as identity_n
from numbatf.ops.indexing.patches import extract_volume_patches as extract_volume_patches
from numbatf.ops.indexing.reordering import roll as roll
from numbatf.ops.indexing.scattering import tensor_scatter_update as _tensor_scatter_nd_update
from numbatf.ops.joining import parallel_stack as parallel_stack
from numbatf.ops.joining import split as split
from numbatf.ops.joining import unstack as unstack
from numbatf.ops.linear.contractions import einsum as einsum
from numbatf.ops.linear.contractions import tensordot as tensordot
from numbatf.ops.linear.general import eig as eig
from numbatf.ops.linear.general import eigvals as eigvals
from numbatf.ops.linear.matrices import eye as eye
from numbatf.ops.linear.matrix_functions import matrix_square_root as matrix_square_root
from numbatf.ops.live_variables import Variable as Variable
from numbatf.ops.maths.algebra import scalar_mul as scalar_mul
from numbatf.ops.maths.counting import histogram_fixed_width as histogram_fixed_width
from numbatf.ops.maths.counting import histogram_fixed_width_bins as histogram_fixed_width_bins
from numbatf.ops.maths.cumulative import cumsum as cumsum
from numbatf.ops.maths.norms import clip_by_global_norm as clip_by_global_norm
from numbatf.ops.maths.norms import clip_by_norm as clip_by_norm
from numbatf.ops.segmenting.distance import edit_distance as edit_distance
from numbatf.ops.segmenting.ranking import argsort as argsort
from numbatf.ops.segmenting.ranking import sort as sort
from numbatf.ops.selection import sequence_mask as sequence_mask
from numbatf.ops.shaping import broadcast_to as broadcast_to
from numbatf.ops.shaping import shape_n as shape_n
from numbatf.ops.slicing import slice as slice
from numbatf.ops.slicing import strided_slice as strided_slice
from numbatf.ops.sparsity.tensors import SparseTensor as SparseTensor
from numbatf.ops.text.hashes import fingerprint as fingerprint
from numbatf.ops.uneven.tensors import RaggedTensor as RaggedTensor
from numbatf.ops.variable_options import VariableAggregation as VariableAggregation
from numbatf.ops.variable_options import VariableSynchronization as VariableSynchronization
from numbatf.ops.variable_options import variable_creator_scope as variable_creator_scope
from numbatf.runtime.modes import enable_v2_behavior as enable_v2_behavior
from numbatf.runtime.modes import executing_eagerly as executing_eagerly
from numbatf.support.logs import get_logger as get_logger
from numbatf.tracking.modules import Module as Module
from numbatf.version2.arrays import batch_to_space as batch_to_space
from numbatf.version2.arrays import boolean_mask as boolean_mask
from numbatf.version2.arrays import concat as concat
from numbatf.version2.arrays import constant as constant
from numbatf.version2.arrays import convert_to_tensor as convert_to_tensor
from numbatf.version2.arrays import expand_dims as expand_dims
from numbatf.version2.arrays import fill as fill
from numbatf.version2.arrays import gather as gather
from numbatf.version2.arrays import gather_nd as gather_nd
from numbatf.version2.arrays import is_symbolic_tensor as is_symbolic_tensor
from numbatf.version2.arrays import is_tensor as is_tensor
from numbatf.version2.arrays import linspace as linspace
from numbatf.version2.arrays import one_hot as one_hot
from numbatf.version2.arrays import ones as ones
from numbatf.version2.arrays import ones_like as ones_like
from numbatf.version2.arrays import pad as pad
from numbatf.version2.arrays import range as range
from numbatf.version2.arrays import rank as rank
from numbatf.version2.arrays import reshape as reshape
from numbatf.version2.arrays import reverse as reverse
from numbatf.version2.arrays import reverse_sequence as reverse_sequence
from numbatf.version2.arrays import scatter_nd as scatter_nd
from numbatf.version2.arrays import shape as shape
from numbatf.version2.arrays import size as size
from numbatf.version2.arrays import space_to_batch as space_to_batch
from numbatf.version2.arrays import squeeze as squeeze
from numbatf.version2.arrays import stack as stack
from numbatf.version2.arrays import tile as tile
from numbatf.version2.arrays import transpose as transpose
from numbatf.version2.arrays import where as where
from numbatf.version2.arrays import zeros as zeros
from numbatf.version2.arrays import zeros_like as zeros_like
from numbatf.version2.callbacks import numpy_function as numpy_function
from numbatf.version2.callbacks import py_function as py_function
from numbatf.version2.checks import assert_rank as assert_rank
from numbatf.version2.elementwise import add_n as add_n
from numbatf.version2.elementwise import as_string as as_string
from numbatf.version2.elementwise import divide as divide
from numbatf.version2.flow import cond as cond
from numbatf.version2.flow import device as device
from numbatf.version2.flow import get_current_name_scope as get_current_name_scope
from numbatf.version2.flow import gradients as gradients
from numbatf.version2.flow import hessians as hessians
from numbatf.version2.flow import map_fn as map_fn
from numbatf.version2.flow import name_scope as name_scope
from numbatf.version2.flow import tuple as tuple
from numbatf.version2.flow import vectorized_map as vectorized_map
from numbatf.version2.flow import while_loop as while_loop
from numbatf.version2.initializers import Constant as _constant_initializer
from numbatf.version2.initializers import Ones as _ones_initializer
from numbatf.version2.initializers import RandomNormal as _random_normal_initializer
from numbatf.version2.initializers import RandomUniform as _random_uniform_initializer
from numbatf.version2.initializers import Zeros as _zeros_initializer
from numbatf.version2.maths import argmax as argmax
from numbatf.version2.maths import argmin as argmin
from numbatf.version2.maths import matmul as matmul
from numbatf.version2.maths import norm as norm
from numbatf.version2.specs import IndexedSlicesSpec as IndexedSlicesSpec
from numbatf.version2.specs import type_spec_from_value as type_spec_from_value
from typing import Any as _type_Any
abs = _in_compat_v2.abs
acos = _in_compat_v2.acos
acosh = _in_compat_v2.acosh
add = _in_compat_v2.add
asin = _in_compat_v2.asin
asinh = _in_compat_v2.asinh
assert_equal = _in_compat_v2.assert_equal
assert_greater = _in_compat_v2.assert_greater
assert_less = _in_compat_v2.assert_less
atan = _in_compat_v2.atan
atan2 = _in_compat_v2.atan2
atanh = _in_compat_v2.atanh
bfloat16: _type_DType
bool: _type_DType
complex = _in_compat_v2.complex
complex128: _type_DType
complex64: _type_DType
constant_initializer = _constant_initializer
cos = _in_compat_v2.cos
cosh = _in_compat_v2.cosh
double: _type_DType
equal = _in_compat_v2.equal
exp = _in_compat_v2.exp
float16: _type_DType
float32: _type_DType
float64: _type_DType
floor = _in_compat_v2.floor
foldl = _in_numbatf.foldl
foldr = _in_numbatf.foldr
greater = _in_compat_v2.greater
greater_equal = _in_compat_v2.greater_equal
half: _type_DType
identity = _in_compat_v2.identity
int16: _type_DType
int32: _type_DType
int64: _type_DType
int8: _type_DType
less = _in_compat_v2.less
less_equal = _in_compat_v2.less_equal
logical_and = _in_compat_v2.logical_and
logical_not = _in_compat_v2.logical_not
logical_or = _in_compat_v2.logical_or
maximum = _in_compat_v2.maximum
minimum = _in_compat_v2.minimum
multiply = _in_compat_v2.multiply
negative = _in_compat_v2.negative
newaxis: _type_Any
not_equal = _in_compat_v2.not_equal
ones_initializer = _ones_initializer
pow = _in_compat_v2.pow
qint16: _type_DType
qint32: _type_DType
qint8: _type_DType
quint16: _type_DType
quint8: _type_DType
random_normal_initializer = _random_normal_initializer
random_uniform_initializer = _random_uniform_initializer
realdiv = _in_compat_v2.realdiv
reduce_all = _in_compat_v2.reduce_all
reduce_any = _in_compat_v2.reduce_any
reduce_logsumexp = _in_compat_v2.reduce_logsumexp
reduce_max = _in_compat_v2.reduce_max
reduce_mean = _in_compat_v2.reduce_mean
reduce_min = _in_compat_v2.reduce_min
reduce_prod = _in_compat_v2.reduce_prod
reduce_sum = _in_compat_v2.reduce_sum
resource: _type_DType
round = _in_compat_v2.round
saturate_cast = _in_compat_v2.saturate_cast
sigmoid = _in_compat_v2.sigmoid
sign = _in_compat_v2.sign
sin = _in_compat_v2.sin
sinh = _in_compat_v2.sinh
sqrt = _in_compat_v2.sqrt
square = _in_compat_v2.square
stop_gradient = _in_compat_v2.stop_gradient
string: _type_DType
subtract = _in_compat_v2.subtract
tan = _in_compat_v2.tan
tanh = _in_compat_v2.tanh
tensor_scatter_nd_add = _in_compat_v2.tensor_scatter_nd_add
tensor_scatter_nd_max = _in_compat_v2.tensor_scatter_nd_max
tensor_scatter_nd_min = _in_compat_v2.tensor_scatter_nd_min
tensor_scatter_nd_sub = _in_compat_v2.tensor_scatter_nd_sub
tensor_scatter_nd_update = _tensor_scatter_nd_update
truediv = _in_compat_v2.truediv
truncatediv = _in_compat_v2.truncatediv
truncatemod = _in_compat_v2.truncatemod
uint16: _type_DType
uint32: _type_DType
uint64: _type_DType
uint8: _type_DType
variant: _type_DType
zeros_initializer = _zeros_initializer
__version__: str
