"""tf.distributions"""

from numbatf.ops.probability.base import (
    FULLY_REPARAMETERIZED,
    NOT_REPARAMETERIZED,
    Distribution,
    RegisterKL,
    ReparameterizationType,
    kl_divergence,
)
from numbatf.ops.probability.continuous import (
    Beta,
    Dirichlet,
    Exponential,
    Gamma,
    Laplace,
    Normal,
    Uniform,
)
from numbatf.ops.probability.discrete import Bernoulli, Categorical
