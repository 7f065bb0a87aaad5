# Written by `python -m tools.stubs`.
def avg_pool2d(inputs, kernel_size, stride=2, padding='VALID', data_format='NHWC', outputs_collections=None, scope=None):
    """The mean of each window of images."""
def avg_pool3d(inputs, kernel_size, stride=2, padding='VALID', data_format='NDHWC', outputs_collections=None, scope=None):
    """The mean of each window of volumes."""
def conv1d(inputs, num_outputs, kernel_size, stride=1, padding='SAME', data_format=None, rate=1, activation_fn=..., normalizer_fn=None, normalizer_params=None, weights_initializer=..., weights_regularizer=None, biases_initializer=..., biases_regularizer=None, reuse=None, variables_collections=None, outputs_collections=None, trainable=True, scope=None):
    """A 1-dimensional `convolution`."""
def conv2d(inputs, num_outputs, kernel_size, stride=1, padding='SAME', data_format=None, rate=1, activation_fn=..., normalizer_fn=None, normalizer_params=None, weights_initializer=..., weights_regularizer=None, biases_initializer=..., biases_regularizer=None, reuse=None, variables_collections=None, outputs_collections=None, trainable=True, scope=None):
    """A 2-dimensional `convolution`."""
def conv3d(inputs, num_outputs, kernel_size, stride=1, padding='SAME', data_format=None, rate=1, activation_fn=..., normalizer_fn=None, normalizer_params=None, weights_initializer=..., weights_regularizer=None, biases_initializer=..., biases_regularizer=None, reuse=None, variables_collections=None, outputs_collections=None, trainable=True, scope=None):
    """A 3-dimensional `convolution`."""
def elu(inputs, num_outputs, *, activation_fn=..., normalizer_fn=None, normalizer_params=None, weights_initializer=..., weights_regularizer=None, biases_initializer=..., biases_regularizer=None, reuse=None, variables_collections=None, outputs_collections=None, trainable=True, scope=None):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
def gdn(inputs, inverse=False, beta_min=1e-06, gamma_init=0.1, reparam_offset=3.814697265625e-06, data_format='channels_last', activity_regularizer=None, trainable=True, name=None, reuse=None):
    """`y[i] = x[i] / sqrt(beta[i] + sum(gamma[j, i] * x[j] ** 2))`. The inverse multiplies.

    The variables are the square roots of beta and gamma, each raised by `reparam_offset ** 2`."""
def legacy_linear(x, num_output_units, *, activation_fn=None, weight_init=..., bias_init=..., name=None, weight_collections=..., bias_collections=..., output_collections=..., trainable=True, weight_regularizer=None, bias_regularizer=None):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
def legacy_relu(x, num_output_units, *, activation_fn=..., weight_init=..., bias_init=..., name=None, weight_collections=..., bias_collections=..., output_collections=..., trainable=True, weight_regularizer=None, bias_regularizer=None):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
def linear(inputs, num_outputs, *, activation_fn=None, normalizer_fn=None, normalizer_params=None, weights_initializer=..., weights_regularizer=None, biases_initializer=..., biases_regularizer=None, reuse=None, variables_collections=None, outputs_collections=None, trainable=True, scope=None):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
def max_pool2d(inputs, kernel_size, stride=2, padding='VALID', data_format='NHWC', outputs_collections=None, scope=None):
    """The maximum of each window of images."""
def max_pool3d(inputs, kernel_size, stride=2, padding='VALID', data_format='NDHWC', outputs_collections=None, scope=None):
    """The maximum of each window of volumes."""
def relu(inputs, num_outputs, *, activation_fn=..., normalizer_fn=None, normalizer_params=None, weights_initializer=..., weights_regularizer=None, biases_initializer=..., biases_regularizer=None, reuse=None, variables_collections=None, outputs_collections=None, trainable=True, scope=None):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
def relu6(inputs, num_outputs, *, activation_fn=..., normalizer_fn=None, normalizer_params=None, weights_initializer=..., weights_regularizer=None, biases_initializer=..., biases_regularizer=None, reuse=None, variables_collections=None, outputs_collections=None, trainable=True, scope=None):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
def summarize_biases(name_filter=None, summarizer=...):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
def summarize_variables(name_filter=None, summarizer=...):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
def summarize_weights(name_filter=None, summarizer=...):
    """partial(func, *args, **keywords) - new function with partial application
    of the given arguments and keywords."""
