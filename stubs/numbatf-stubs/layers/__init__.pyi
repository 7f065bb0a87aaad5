# Written by `python -m tools.stubs`.
"""tf.layers"""
from numbatf._made import layers as _in_layers
from numbatf.layers import experimental as experimental
from numbatf.layers.base import Layer as Layer
from numbatf.layers.functions import flatten as flatten
from numbatf.layers.scoped import AveragePooling1D as AveragePooling1D
from numbatf.layers.scoped import AveragePooling2D as AveragePooling2D
from numbatf.layers.scoped import AveragePooling3D as AveragePooling3D
from numbatf.layers.scoped import BatchNormalization as BatchNormalization
from numbatf.layers.scoped import Conv1D as Conv1D
from numbatf.layers.scoped import Conv2D as Conv2D
from numbatf.layers.scoped import Conv2DTranspose as Conv2DTranspose
from numbatf.layers.scoped import Conv3D as Conv3D
from numbatf.layers.scoped import Conv3DTranspose as Conv3DTranspose
from numbatf.layers.scoped import Dense as Dense
from numbatf.layers.scoped import Dropout as Dropout
from numbatf.layers.scoped import Flatten as Flatten
from numbatf.layers.scoped import MaxPooling1D as MaxPooling1D
from numbatf.layers.scoped import MaxPooling2D as MaxPooling2D
from numbatf.layers.scoped import MaxPooling3D as MaxPooling3D
from numbatf.layers.scoped import SeparableConv1D as SeparableConv1D
from numbatf.layers.scoped import SeparableConv2D as SeparableConv2D
from numbatf.layers.specs import InputSpec as InputSpec
average_pooling1d = _in_layers.average_pooling1d
average_pooling2d = _in_layers.average_pooling2d
average_pooling3d = _in_layers.average_pooling3d
batch_normalization = _in_layers.batch_normalization
conv1d = _in_layers.conv1d
conv2d = _in_layers.conv2d
conv2d_transpose = _in_layers.conv2d_transpose
conv3d = _in_layers.conv3d
conv3d_transpose = _in_layers.conv3d_transpose
dense = _in_layers.dense
dropout = _in_layers.dropout
max_pooling1d = _in_layers.max_pooling1d
max_pooling2d = _in_layers.max_pooling2d
max_pooling3d = _in_layers.max_pooling3d
separable_conv1d = _in_layers.separable_conv1d
separable_conv2d = _in_layers.separable_conv2d
