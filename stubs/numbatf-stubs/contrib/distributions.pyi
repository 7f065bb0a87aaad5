# Written by `python -m tools.stubs`.
"""tf.contrib.distributions"""
from numbatf.ops.probability.base import Distribution as Distribution
from numbatf.ops.probability.base import RegisterKL as RegisterKL
from numbatf.ops.probability.base import ReparameterizationType as ReparameterizationType
from numbatf.ops.probability.base import ReparameterizationType as _type_ReparameterizationType
from numbatf.ops.probability.base import kl_divergence as kl_divergence
from numbatf.ops.probability.choices import ExpRelaxedOneHotCategorical as ExpRelaxedOneHotCategorical
from numbatf.ops.probability.choices import OneHotCategorical as OneHotCategorical
from numbatf.ops.probability.choices import RelaxedBernoulli as RelaxedBernoulli
from numbatf.ops.probability.choices import RelaxedOneHotCategorical as RelaxedOneHotCategorical
from numbatf.ops.probability.compounds import Independent as Independent
from numbatf.ops.probability.compounds import Mixture as Mixture
from numbatf.ops.probability.compounds import MixtureSameFamily as MixtureSameFamily
from numbatf.ops.probability.continuous import Beta as Beta
from numbatf.ops.probability.continuous import Dirichlet as Dirichlet
from numbatf.ops.probability.continuous import Exponential as Exponential
from numbatf.ops.probability.continuous import Gamma as Gamma
from numbatf.ops.probability.continuous import Laplace as Laplace
from numbatf.ops.probability.continuous import Normal as Normal
from numbatf.ops.probability.continuous import Uniform as Uniform
from numbatf.ops.probability.discrete import Bernoulli as Bernoulli
from numbatf.ops.probability.discrete import Categorical as Categorical
from numbatf.ops.probability.vectors import MultivariateNormalDiag as MultivariateNormalDiag
from numbatf.ops.probability.vectors import MultivariateNormalFullCovariance as MultivariateNormalFullCovariance
from numbatf.ops.probability.vectors import MultivariateNormalTriL as MultivariateNormalTriL
FULLY_REPARAMETERIZED: _type_ReparameterizationType
NOT_REPARAMETERIZED: _type_ReparameterizationType
