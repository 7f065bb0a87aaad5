# Written by `python -m tools.stubs`.
"""tf.metrics. Each gives (value, update_op), and keeps its totals in local variables."""
from numbatf.metrics.classes import false_negatives as false_negatives
from numbatf.metrics.classes import false_positives as false_positives
from numbatf.metrics.classes import mean_iou as mean_iou
from numbatf.metrics.classes import mean_per_class_accuracy as mean_per_class_accuracy
from numbatf.metrics.classes import precision as precision
from numbatf.metrics.classes import recall as recall
from numbatf.metrics.classes import true_negatives as true_negatives
from numbatf.metrics.classes import true_positives as true_positives
from numbatf.metrics.curves import auc as auc
from numbatf.metrics.curves import false_negatives_at_thresholds as false_negatives_at_thresholds
from numbatf.metrics.curves import false_positives_at_thresholds as false_positives_at_thresholds
from numbatf.metrics.curves import precision_at_thresholds as precision_at_thresholds
from numbatf.metrics.curves import recall_at_thresholds as recall_at_thresholds
from numbatf.metrics.curves import sensitivity_at_specificity as sensitivity_at_specificity
from numbatf.metrics.curves import specificity_at_sensitivity as specificity_at_sensitivity
from numbatf.metrics.curves import true_negatives_at_thresholds as true_negatives_at_thresholds
from numbatf.metrics.curves import true_positives_at_thresholds as true_positives_at_thresholds
from numbatf.metrics.means import accuracy as accuracy
from numbatf.metrics.means import mean as mean
from numbatf.metrics.means import mean_absolute_error as mean_absolute_error
from numbatf.metrics.means import mean_cosine_distance as mean_cosine_distance
from numbatf.metrics.means import mean_relative_error as mean_relative_error
from numbatf.metrics.means import mean_squared_error as mean_squared_error
from numbatf.metrics.means import mean_tensor as mean_tensor
from numbatf.metrics.means import percentage_below as percentage_below
from numbatf.metrics.means import root_mean_squared_error as root_mean_squared_error
from numbatf.metrics.ranking import average_precision_at_k as _sparse_average_precision_at_k
from numbatf.metrics.ranking import average_precision_at_k as average_precision_at_k
from numbatf.metrics.ranking import precision_at_k as _sparse_precision_at_k
from numbatf.metrics.ranking import precision_at_k as precision_at_k
from numbatf.metrics.ranking import precision_at_top_k as precision_at_top_k
from numbatf.metrics.ranking import recall_at_k as recall_at_k
from numbatf.metrics.ranking import recall_at_top_k as recall_at_top_k
sparse_average_precision_at_k = _sparse_average_precision_at_k
sparse_precision_at_k = _sparse_precision_at_k
