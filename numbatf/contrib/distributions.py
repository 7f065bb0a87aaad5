"""tf.contrib.distributions"""

from numbatf.distributions import *
from numbatf.ops.probability.choices import (
    ExpRelaxedOneHotCategorical,
    OneHotCategorical,
    RelaxedBernoulli,
    RelaxedOneHotCategorical,
)
from numbatf.ops.probability.compounds import Independent, Mixture, MixtureSameFamily
from numbatf.ops.probability.vectors import (
    MultivariateNormalDiag,
    MultivariateNormalFullCovariance,
    MultivariateNormalTriL,
)
