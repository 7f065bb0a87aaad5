# Written by `python -m tools.stubs`.
"""All the layer functions, in the one module from which programs import them."""
from numbatf._made import contrib_layers as _in_contrib_layers
from numbatf.contrib.layers.divisive import GDN as GDN
from numbatf.contrib.layers.normalization import batch_norm as batch_norm
from numbatf.contrib.layers.normalization import group_norm as group_norm
from numbatf.contrib.layers.normalization import instance_norm as instance_norm
from numbatf.contrib.layers.normalization import layer_norm as layer_norm
from numbatf.contrib.layers.normalization import unit_norm as unit_norm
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
gdn = _in_contrib_layers.gdn
legacy_linear = _in_contrib_layers.legacy_linear
legacy_relu = _in_contrib_layers.legacy_relu
linear = _in_contrib_layers.linear
max_pool2d = _in_contrib_layers.max_pool2d
max_pool3d = _in_contrib_layers.max_pool3d
relu = _in_contrib_layers.relu
relu6 = _in_contrib_layers.relu6
separable_conv2d = _separable_conv2d
