# Written by `python -m tools.stubs`.
def average_pooling1d(inputs, pool_size, strides, padding='valid', data_format='channels_last', name=None):
    """The mean of each window of sequences."""
def average_pooling2d(inputs, pool_size, strides, padding='valid', data_format='channels_last', name=None):
    """The mean of each window of images."""
def average_pooling3d(inputs, pool_size, strides, padding='valid', data_format='channels_last', name=None):
    """The mean of each window of volumes."""
def batch_normalization(inputs, axis=-1, momentum=0.99, epsilon=0.001, center=True, scale=True, beta_initializer=..., gamma_initializer=..., moving_mean_initializer=..., moving_variance_initializer=..., beta_regularizer=None, gamma_regularizer=None, beta_constraint=None, gamma_constraint=None, training=False, trainable=True, name=None, reuse=None, renorm=False, renorm_clipping=None, renorm_momentum=0.99, fused=None, virtual_batch_size=None, adjustment=None):
    """Normalizes each feature over the batch. Training must also run the collection UPDATE_OPS."""
def conv1d(inputs, filters, kernel_size, strides=1, padding='valid', data_format='channels_last', dilation_rate=1, activation=None, use_bias=True, kernel_initializer=None, bias_initializer=..., kernel_regularizer=None, bias_regularizer=None, activity_regularizer=None, kernel_constraint=None, bias_constraint=None, trainable=True, name=None, reuse=None):
    """A convolution of sequences."""
def conv2d(inputs, filters, kernel_size, strides=..., padding='valid', data_format='channels_last', dilation_rate=..., activation=None, use_bias=True, kernel_initializer=None, bias_initializer=..., kernel_regularizer=None, bias_regularizer=None, activity_regularizer=None, kernel_constraint=None, bias_constraint=None, trainable=True, name=None, reuse=None):
    """A convolution of images."""
def conv2d_transpose(inputs, filters, kernel_size, strides=..., padding='valid', data_format='channels_last', activation=None, use_bias=True, kernel_initializer=None, bias_initializer=..., kernel_regularizer=None, bias_regularizer=None, activity_regularizer=None, kernel_constraint=None, bias_constraint=None, trainable=True, name=None, reuse=None):
    """A transposed convolution of images."""
def conv3d(inputs, filters, kernel_size, strides=..., padding='valid', data_format='channels_last', dilation_rate=..., activation=None, use_bias=True, kernel_initializer=None, bias_initializer=..., kernel_regularizer=None, bias_regularizer=None, activity_regularizer=None, kernel_constraint=None, bias_constraint=None, trainable=True, name=None, reuse=None):
    """A convolution of volumes."""
def conv3d_transpose(inputs, filters, kernel_size, strides=..., padding='valid', data_format='channels_last', activation=None, use_bias=True, kernel_initializer=None, bias_initializer=..., kernel_regularizer=None, bias_regularizer=None, activity_regularizer=None, kernel_constraint=None, bias_constraint=None, trainable=True, name=None, reuse=None):
    """A transposed convolution of volumes."""
def dense(inputs, units, activation=None, use_bias=True, kernel_initializer=None, bias_initializer=..., kernel_regularizer=None, bias_regularizer=None, activity_regularizer=None, kernel_constraint=None, bias_constraint=None, trainable=True, name=None, reuse=None):
    """`activation(inputs @ kernel + bias)`, over the last axis."""
def dropout(inputs, rate=0.5, noise_shape=None, seed=None, training=False, name=None):
    """In training, zeroes each element with probability `rate` and scales up the rest."""
def max_pooling1d(inputs, pool_size, strides, padding='valid', data_format='channels_last', name=None):
    """The maximum of each window of sequences."""
def max_pooling2d(inputs, pool_size, strides, padding='valid', data_format='channels_last', name=None):
    """The maximum of each window of images."""
def max_pooling3d(inputs, pool_size, strides, padding='valid', data_format='channels_last', name=None):
    """The maximum of each window of volumes."""
def separable_conv1d(inputs, filters, kernel_size, strides=1, padding='valid', data_format='channels_last', dilation_rate=1, depth_multiplier=1, activation=None, use_bias=True, depthwise_initializer=None, pointwise_initializer=None, bias_initializer=..., depthwise_regularizer=None, pointwise_regularizer=None, bias_regularizer=None, activity_regularizer=None, depthwise_constraint=None, pointwise_constraint=None, bias_constraint=None, trainable=True, name=None, reuse=None):
    """A depthwise and then a pointwise convolution of sequences."""
def separable_conv2d(inputs, filters, kernel_size, strides=..., padding='valid', data_format='channels_last', dilation_rate=..., depth_multiplier=1, activation=None, use_bias=True, depthwise_initializer=None, pointwise_initializer=None, bias_initializer=..., depthwise_regularizer=None, pointwise_regularizer=None, bias_regularizer=None, activity_regularizer=None, depthwise_constraint=None, pointwise_constraint=None, bias_constraint=None, trainable=True, name=None, reuse=None):
    """A depthwise and then a pointwise convolution of images."""
