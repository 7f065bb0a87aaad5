# Written by `python -m tools.stubs`.
def elu(features, name=None):
    """exp(features) - 1 below zero, and the features above it."""
def fractional_avg_pool(value, pooling_ratio, pseudo_random=False, overlapping=False, seed=0, name=None):
    """The means of windows of random sizes; and the rows and columns they start at."""
def fractional_max_pool(value, pooling_ratio, pseudo_random=False, overlapping=False, seed=0, name=None):
    """The maxima of windows of random sizes; and the rows and columns they start at."""
def leaky_relu(features, alpha=0.2, name=None):
    """The features, with those below zero multiplied by `alpha`."""
def relu(features, name=None):
    """max(features, 0)."""
def relu6(features, name=None):
    """min(max(features, 0), 6)."""
def selu(features, name=None):
    """`elu`, scaled so that layers keep a mean of 0 and a variance of 1."""
