"""tf.compat.v2.estimator, as it was up to TensorFlow 2.15."""

import functools as _functools

from numbatf import estimator as _estimator
from numbatf.estimator import __dir__
from numbatf.estimator.version2 import (
    BaselineClassifier,
    BaselineRegressor,
    DNNClassifier,
    DNNLinearCombinedClassifier,
    DNNLinearCombinedRegressor,
    DNNRegressor,
    LinearClassifier,
    LinearRegressor,
)

__getattr__ = _functools.partial(getattr, _estimator)
