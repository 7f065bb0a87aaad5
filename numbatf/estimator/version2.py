"""The ready-made estimators of TensorFlow 2, whose loss is by default the batch's mean."""

import functools
import inspect
from typing import Any

from numbatf.estimator import canned
from numbatf.estimator.heads import MEAN


def _averaging(kind: Any) -> Any:
    signature = inspect.signature(kind.__init__)

    @functools.wraps(kind.__init__)
    def initialize(*args: Any, **kwargs: Any) -> None:
        kind.__init__(**{"loss_reduction": MEAN, **signature.bind(*args, **kwargs).arguments})

    return type(kind.__name__, (kind,), {"__init__": initialize, "__doc__": kind.__doc__})


BaselineClassifier = _averaging(canned.BaselineClassifier)
BaselineRegressor = _averaging(canned.BaselineRegressor)
DNNClassifier = _averaging(canned.DNNClassifier)
DNNLinearCombinedClassifier = _averaging(canned.DNNLinearCombinedClassifier)
DNNLinearCombinedRegressor = _averaging(canned.DNNLinearCombinedRegressor)
DNNRegressor = _averaging(canned.DNNRegressor)
LinearClassifier = _averaging(canned.LinearClassifier)
LinearRegressor = _averaging(canned.LinearRegressor)
