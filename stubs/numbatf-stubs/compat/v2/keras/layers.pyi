# Written by `python -m tools.stubs`.
"""tf.compat.v2.keras.layers: TensorFlow 2's gated layers, whichever behaviour is in force."""
from numbatf._made import keras_layers as _in_keras_layers
from numbatf.keras.engine.inputs import Input as Input
from numbatf.keras.engine.inputs import InputLayer as InputLayer
from numbatf.keras.engine.layer import Layer as Layer
from numbatf.keras.layers import experimental as experimental
from numbatf.keras.layers.activation import Activation as Activation
from numbatf.keras.layers.activation import ELU as ELU
from numbatf.keras.layers.activation import LeakyReLU as LeakyReLU
from numbatf.keras.layers.activation import PReLU as PReLU
from numbatf.keras.layers.activation import ReLU as ReLU
from numbatf.keras.layers.activation import Softmax as Softmax
from numbatf.keras.layers.activation import ThresholdedReLU as ThresholdedReLU
from numbatf.keras.layers.attention import AdditiveAttention as AdditiveAttention
from numbatf.keras.layers.attention import Attention as Attention
from numbatf.keras.layers.attention import MultiHeadAttention as MultiHeadAttention
from numbatf.keras.layers.bidirectional import Bidirectional as Bidirectional
from numbatf.keras.layers.cells import AbstractRNNCell as AbstractRNNCell
from numbatf.keras.layers.cells import GRUCell as GRUCell
from numbatf.keras.layers.cells import LSTMCell as LSTMCell
from numbatf.keras.layers.cells import SimpleRNNCell as SimpleRNNCell
from numbatf.keras.layers.cells import StackedRNNCells as StackedRNNCells
from numbatf.keras.layers.conv_lstm import ConvLSTM1D as ConvLSTM1D
from numbatf.keras.layers.conv_lstm import ConvLSTM2D as ConvLSTM2D
from numbatf.keras.layers.conv_lstm import ConvLSTM3D as ConvLSTM3D
from numbatf.keras.layers.convolutional import Conv1D as Conv1D
from numbatf.keras.layers.convolutional import Conv1D as _Convolution1D
from numbatf.keras.layers.convolutional import Conv1DTranspose as Conv1DTranspose
from numbatf.keras.layers.convolutional import Conv1DTranspose as _Convolution1DTranspose
from numbatf.keras.layers.convolutional import Conv2D as Conv2D
from numbatf.keras.layers.convolutional import Conv2D as _Convolution2D
from numbatf.keras.layers.convolutional import Conv2DTranspose as Conv2DTranspose
from numbatf.keras.layers.convolutional import Conv2DTranspose as _Convolution2DTranspose
from numbatf.keras.layers.convolutional import Conv3D as Conv3D
from numbatf.keras.layers.convolutional import Conv3D as _Convolution3D
from numbatf.keras.layers.convolutional import Conv3DTranspose as Conv3DTranspose
from numbatf.keras.layers.convolutional import Conv3DTranspose as _Convolution3DTranspose
from numbatf.keras.layers.convolutional import DepthwiseConv1D as DepthwiseConv1D
from numbatf.keras.layers.convolutional import DepthwiseConv2D as DepthwiseConv2D
from numbatf.keras.layers.convolutional import LocallyConnected1D as LocallyConnected1D
from numbatf.keras.layers.convolutional import LocallyConnected2D as LocallyConnected2D
from numbatf.keras.layers.convolutional import SeparableConv1D as SeparableConv1D
from numbatf.keras.layers.convolutional import SeparableConv1D as _SeparableConvolution1D
from numbatf.keras.layers.convolutional import SeparableConv2D as SeparableConv2D
from numbatf.keras.layers.convolutional import SeparableConv2D as _SeparableConvolution2D
from numbatf.keras.layers.core import ActivityRegularization as ActivityRegularization
from numbatf.keras.layers.core import Dense as Dense
from numbatf.keras.layers.core import EinsumDense as EinsumDense
from numbatf.keras.layers.core import Embedding as Embedding
from numbatf.keras.layers.core import Identity as Identity
from numbatf.keras.layers.core import Masking as Masking
from numbatf.keras.layers.cudnn import CuDNNGRU as CuDNNGRU
from numbatf.keras.layers.cudnn import CuDNNLSTM as CuDNNLSTM
from numbatf.keras.layers.features import DenseFeatures as DenseFeatures
from numbatf.keras.layers.features import SequenceFeatures as SequenceFeatures
from numbatf.keras.layers.lambdas import Lambda as Lambda
from numbatf.keras.layers.merging import Add as Add
from numbatf.keras.layers.merging import Average as Average
from numbatf.keras.layers.merging import Concatenate as Concatenate
from numbatf.keras.layers.merging import Dot as Dot
from numbatf.keras.layers.merging import Maximum as Maximum
from numbatf.keras.layers.merging import Minimum as Minimum
from numbatf.keras.layers.merging import Multiply as Multiply
from numbatf.keras.layers.merging import Subtract as Subtract
from numbatf.keras.layers.merging import concatenate as concatenate
from numbatf.keras.layers.merging import dot as dot
from numbatf.keras.layers.noise import AlphaDropout as AlphaDropout
from numbatf.keras.layers.noise import Dropout as Dropout
from numbatf.keras.layers.noise import GaussianDropout as GaussianDropout
from numbatf.keras.layers.noise import GaussianNoise as GaussianNoise
from numbatf.keras.layers.noise import SpatialDropout1D as SpatialDropout1D
from numbatf.keras.layers.noise import SpatialDropout2D as SpatialDropout2D
from numbatf.keras.layers.noise import SpatialDropout3D as SpatialDropout3D
from numbatf.keras.layers.normalization import BatchNormalization as BatchNormalization
from numbatf.keras.layers.normalization import GroupNormalization as GroupNormalization
from numbatf.keras.layers.normalization import LayerNormalization as LayerNormalization
from numbatf.keras.layers.normalization import SpectralNormalization as SpectralNormalization
from numbatf.keras.layers.normalization import UnitNormalization as UnitNormalization
from numbatf.keras.layers.pooling import AveragePooling1D as AveragePooling1D
from numbatf.keras.layers.pooling import AveragePooling1D as _AvgPool1D
from numbatf.keras.layers.pooling import AveragePooling2D as AveragePooling2D
from numbatf.keras.layers.pooling import AveragePooling2D as _AvgPool2D
from numbatf.keras.layers.pooling import AveragePooling3D as AveragePooling3D
from numbatf.keras.layers.pooling import AveragePooling3D as _AvgPool3D
from numbatf.keras.layers.pooling import GlobalAveragePooling1D as GlobalAveragePooling1D
from numbatf.keras.layers.pooling import GlobalAveragePooling1D as _GlobalAvgPool1D
from numbatf.keras.layers.pooling import GlobalAveragePooling2D as GlobalAveragePooling2D
from numbatf.keras.layers.pooling import GlobalAveragePooling2D as _GlobalAvgPool2D
from numbatf.keras.layers.pooling import GlobalAveragePooling3D as GlobalAveragePooling3D
from numbatf.keras.layers.pooling import GlobalAveragePooling3D as _GlobalAvgPool3D
from numbatf.keras.layers.pooling import GlobalMaxPooling1D as GlobalMaxPooling1D
from numbatf.keras.layers.pooling import GlobalMaxPooling1D as _GlobalMaxPool1D
from numbatf.keras.layers.pooling import GlobalMaxPooling2D as GlobalMaxPooling2D
from numbatf.keras.layers.pooling import GlobalMaxPooling2D as _GlobalMaxPool2D
from numbatf.keras.layers.pooling import GlobalMaxPooling3D as GlobalMaxPooling3D
from numbatf.keras.layers.pooling import GlobalMaxPooling3D as _GlobalMaxPool3D
from numbatf.keras.layers.pooling import MaxPooling1D as MaxPooling1D
from numbatf.keras.layers.pooling import MaxPooling1D as _MaxPool1D
from numbatf.keras.layers.pooling import MaxPooling2D as MaxPooling2D
from numbatf.keras.layers.pooling import MaxPooling2D as _MaxPool2D
from numbatf.keras.layers.pooling import MaxPooling3D as MaxPooling3D
from numbatf.keras.layers.pooling import MaxPooling3D as _MaxPool3D
from numbatf.keras.layers.preprocessing.adapting import Normalization as Normalization
from numbatf.keras.layers.preprocessing.adapting import PreprocessingLayer as PreprocessingLayer
from numbatf.keras.layers.preprocessing.augmenting import RandomBrightness as RandomBrightness
from numbatf.keras.layers.preprocessing.augmenting import RandomContrast as RandomContrast
from numbatf.keras.layers.preprocessing.augmenting import RandomCrop as RandomCrop
from numbatf.keras.layers.preprocessing.augmenting import RandomFlip as RandomFlip
from numbatf.keras.layers.preprocessing.augmenting import RandomHeight as RandomHeight
from numbatf.keras.layers.preprocessing.augmenting import RandomRotation as RandomRotation
from numbatf.keras.layers.preprocessing.augmenting import RandomTranslation as RandomTranslation
from numbatf.keras.layers.preprocessing.augmenting import RandomWidth as RandomWidth
from numbatf.keras.layers.preprocessing.augmenting import RandomZoom as RandomZoom
from numbatf.keras.layers.preprocessing.categories import CategoryEncoding as CategoryEncoding
from numbatf.keras.layers.preprocessing.categories import Discretization as Discretization
from numbatf.keras.layers.preprocessing.categories import HashedCrossing as HashedCrossing
from numbatf.keras.layers.preprocessing.categories import Hashing as Hashing
from numbatf.keras.layers.preprocessing.images import CenterCrop as CenterCrop
from numbatf.keras.layers.preprocessing.images import Rescaling as Rescaling
from numbatf.keras.layers.preprocessing.images import Resizing as Resizing
from numbatf.keras.layers.preprocessing.lookups import IntegerLookup as IntegerLookup
from numbatf.keras.layers.preprocessing.lookups import StringLookup as StringLookup
from numbatf.keras.layers.preprocessing.text import TextVectorization as TextVectorization
from numbatf.keras.layers.recurrent import GRU as GRU
from numbatf.keras.layers.recurrent import LSTM as LSTM
from numbatf.keras.layers.recurrent import SimpleRNN as SimpleRNN
from numbatf.keras.layers.reshaping import Cropping1D as Cropping1D
from numbatf.keras.layers.reshaping import Cropping2D as Cropping2D
from numbatf.keras.layers.reshaping import Cropping3D as Cropping3D
from numbatf.keras.layers.reshaping import Flatten as Flatten
from numbatf.keras.layers.reshaping import Permute as Permute
from numbatf.keras.layers.reshaping import RepeatVector as RepeatVector
from numbatf.keras.layers.reshaping import Reshape as Reshape
from numbatf.keras.layers.reshaping import UpSampling1D as UpSampling1D
from numbatf.keras.layers.reshaping import UpSampling2D as UpSampling2D
from numbatf.keras.layers.reshaping import UpSampling3D as UpSampling3D
from numbatf.keras.layers.reshaping import ZeroPadding1D as ZeroPadding1D
from numbatf.keras.layers.reshaping import ZeroPadding2D as ZeroPadding2D
from numbatf.keras.layers.reshaping import ZeroPadding3D as ZeroPadding3D
from numbatf.keras.layers.rnn import RNN as RNN
from numbatf.keras.layers.wrappers import TimeDistributed as TimeDistributed
from numbatf.keras.layers.wrappers import Wrapper as Wrapper
from numbatf.layers.specs import InputSpec as InputSpec
AvgPool1D = _AvgPool1D
AvgPool2D = _AvgPool2D
AvgPool3D = _AvgPool3D
Convolution1D = _Convolution1D
Convolution1DTranspose = _Convolution1DTranspose
Convolution2D = _Convolution2D
Convolution2DTranspose = _Convolution2DTranspose
Convolution3D = _Convolution3D
Convolution3DTranspose = _Convolution3DTranspose
GlobalAvgPool1D = _GlobalAvgPool1D
GlobalAvgPool2D = _GlobalAvgPool2D
GlobalAvgPool3D = _GlobalAvgPool3D
GlobalMaxPool1D = _GlobalMaxPool1D
GlobalMaxPool2D = _GlobalMaxPool2D
GlobalMaxPool3D = _GlobalMaxPool3D
MaxPool1D = _MaxPool1D
MaxPool2D = _MaxPool2D
MaxPool3D = _MaxPool3D
SeparableConvolution1D = _SeparableConvolution1D
SeparableConvolution2D = _SeparableConvolution2D
add = _in_keras_layers.add
average = _in_keras_layers.average
deserialize = _in_keras_layers.deserialize
maximum = _in_keras_layers.maximum
minimum = _in_keras_layers.minimum
multiply = _in_keras_layers.multiply
serialize = _in_keras_layers.serialize
subtract = _in_keras_layers.subtract
