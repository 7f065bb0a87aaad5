# Written by `python -m tools.stubs`.
"""tf.distributions"""
from numbatf.ops.probability.base import Distribution as Distribution
from numbatf.ops.probability.base import RegisterKL as RegisterKL
from numbatf.ops.probability.base import ReparameterizationType as ReparameterizationType
from numbatf.ops.probability.base import ReparameterizationType as _type_ReparameterizationType
from numbatf.ops.probability.base import kl_divergence as kl_divergence
from numbatf.ops.probability.continuous import Beta as Beta
from numbatf.ops.probability.continuous import Dirichlet as Dirichlet
from numbatf.ops.probability.continuous import Exponential as Exponential
from numbatf.ops.probability.continuous import Gamma as Gamma
from numbatf.ops.probability.continuous import Laplace as Laplace
from numbatf.ops.probability.continuous import Normal as Normal
from numbatf.ops.probability.continuous import Uniform as Uniform
from numbatf.ops.probability.discrete import Bernoulli as Bernoulli
from numbatf.ops.probability.discrete import Categorical as Categorical
FULLY_REPARAMETERIZED: _type_ReparameterizationType
NOT_REPARAMETERIZED: _type_ReparameterizationType
