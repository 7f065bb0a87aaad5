"""tf.contrib.estimator"""

from numbatf.estimator import (
    BaselineEstimator,
    DNNEstimator,
    DNNLinearCombinedEstimator,
    LinearEstimator,
    add_metrics,
)
from numbatf.estimator import BinaryClassHead as binary_classification_head
from numbatf.estimator import MultiClassHead as multi_class_head
from numbatf.estimator import MultiLabelHead as multi_label_head
from numbatf.estimator import RegressionHead as regression_head
from numbatf.estimator.extending import clip_gradients_by_norm, forward_features
from numbatf.estimator.history import *
from numbatf.estimator.history import read_eval_metrics
