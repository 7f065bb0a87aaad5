# Written by `python -m tools.stubs`.
def avg_pool1d(input, ksize, strides, padding, data_format='NWC', name=None):
    """The mean of each window of sequences."""
def avg_pool3d(input, ksize, strides, padding, data_format='NDHWC', name=None):
    """The mean of each window of volumes."""
def avg_pool_v2(input, ksize, strides, padding, data_format=None, name=None):
    """The mean of each window of sequences, images or volumes."""
def fractional_avg_pool(value, pooling_ratio, pseudo_random=False, overlapping=False, deterministic=False, seed=0, seed2=0, name=None):
    """The means of windows of random sizes; and the rows and columns they start at."""
def fractional_max_pool(value, pooling_ratio, pseudo_random=False, overlapping=False, deterministic=False, seed=0, seed2=0, name=None):
    """The maxima of windows of random sizes; and the rows and columns they start at."""
def learned_unigram_candidate_sampler(true_classes, num_true, num_sampled, unique, range_max, seed=None, name=None):
    """Classes drawn as often as they have been true, and how often they and the true ones are expected to be drawn."""
def log_uniform_candidate_sampler(true_classes, num_true, num_sampled, unique, range_max, seed=None, name=None):
    """Classes drawn by Zipf's law, and how often they and the true ones are expected to be drawn."""
def max_pool1d(input, ksize, strides, padding, data_format='NWC', name=None):
    """The maximum of each window of sequences."""
def max_pool3d(input, ksize, strides, padding, data_format='NDHWC', name=None):
    """The maximum of each window of volumes."""
def max_pool_v2(input, ksize, strides, padding, data_format=None, name=None):
    """The maximum of each window of sequences, images or volumes."""
def quantized_avg_pool(input, min_input, max_input, ksize, strides, padding, name=None):
    """The mean, rounded down, of each window of quint8 images, and their unchanged range."""
def quantized_max_pool(input, min_input, max_input, ksize, strides, padding, name=None):
    """The maximum of each window of quint8 images, and their unchanged range."""
def uniform_candidate_sampler(true_classes, num_true, num_sampled, unique, range_max, seed=None, name=None):
    """Classes that are equally likely, and how often they and the true ones are expected to be drawn."""
