# Written by `python -m tools.stubs`.
"""tf.contrib.estimator"""
from numbatf.estimator.canned import BaselineEstimator as BaselineEstimator
from numbatf.estimator.canned import DNNEstimator as DNNEstimator
from numbatf.estimator.canned import DNNLinearCombinedEstimator as DNNLinearCombinedEstimator
from numbatf.estimator.canned import LinearEstimator as LinearEstimator
from numbatf.estimator.extending import add_metrics as add_metrics
from numbatf.estimator.extending import clip_gradients_by_norm as clip_gradients_by_norm
from numbatf.estimator.extending import forward_features as forward_features
from numbatf.estimator.heads import BinaryClassHead as _binary_classification_head
from numbatf.estimator.heads import MultiClassHead as _multi_class_head
from numbatf.estimator.heads import MultiLabelHead as _multi_label_head
from numbatf.estimator.heads import RegressionHead as _regression_head
from numbatf.estimator.history import make_early_stopping_hook as make_early_stopping_hook
from numbatf.estimator.history import read_eval_metrics as read_eval_metrics
from numbatf.estimator.history import stop_if_higher_hook as stop_if_higher_hook
from numbatf.estimator.history import stop_if_lower_hook as stop_if_lower_hook
from numbatf.estimator.history import stop_if_no_decrease_hook as stop_if_no_decrease_hook
from numbatf.estimator.history import stop_if_no_increase_hook as stop_if_no_increase_hook
binary_classification_head = _binary_classification_head
multi_class_head = _multi_class_head
multi_label_head = _multi_label_head
regression_head = _regression_head
