# Written by `python -m tools.stubs`.
"""tf.keras.metrics"""
from numbatf._made import keras_metrics as _in_keras_metrics
from numbatf.keras.losses.functions import binary_crossentropy as binary_crossentropy
from numbatf.keras.losses.functions import binary_focal_crossentropy as binary_focal_crossentropy
from numbatf.keras.losses.functions import categorical_crossentropy as categorical_crossentropy
from numbatf.keras.losses.functions import categorical_focal_crossentropy as categorical_focal_crossentropy
from numbatf.keras.losses.functions import categorical_hinge as categorical_hinge
from numbatf.keras.losses.functions import hinge as hinge
from numbatf.keras.losses.functions import huber as huber
from numbatf.keras.losses.functions import kl_divergence as _KLD
from numbatf.keras.losses.functions import kl_divergence as _kld
from numbatf.keras.losses.functions import kl_divergence as _kullback_leibler_divergence
from numbatf.keras.losses.functions import kl_divergence as kl_divergence
from numbatf.keras.losses.functions import log_cosh as _logcosh
from numbatf.keras.losses.functions import log_cosh as log_cosh
from numbatf.keras.losses.functions import mean_absolute_error as _MAE
from numbatf.keras.losses.functions import mean_absolute_error as _mae
from numbatf.keras.losses.functions import mean_absolute_error as mean_absolute_error
from numbatf.keras.losses.functions import mean_absolute_percentage_error as _MAPE
from numbatf.keras.losses.functions import mean_absolute_percentage_error as _mape
from numbatf.keras.losses.functions import mean_absolute_percentage_error as mean_absolute_percentage_error
from numbatf.keras.losses.functions import mean_squared_error as _MSE
from numbatf.keras.losses.functions import mean_squared_error as _mse
from numbatf.keras.losses.functions import mean_squared_error as mean_squared_error
from numbatf.keras.losses.functions import mean_squared_logarithmic_error as _MSLE
from numbatf.keras.losses.functions import mean_squared_logarithmic_error as _msle
from numbatf.keras.losses.functions import mean_squared_logarithmic_error as mean_squared_logarithmic_error
from numbatf.keras.losses.functions import poisson as poisson
from numbatf.keras.losses.functions import sparse_categorical_crossentropy as sparse_categorical_crossentropy
from numbatf.keras.losses.functions import squared_hinge as squared_hinge
from numbatf.keras.metrics.base import Metric as Metric
from numbatf.keras.metrics.confusion import AUC as AUC
from numbatf.keras.metrics.confusion import FalseNegatives as FalseNegatives
from numbatf.keras.metrics.confusion import FalsePositives as FalsePositives
from numbatf.keras.metrics.confusion import Precision as Precision
from numbatf.keras.metrics.confusion import PrecisionAtRecall as PrecisionAtRecall
from numbatf.keras.metrics.confusion import Recall as Recall
from numbatf.keras.metrics.confusion import RecallAtPrecision as RecallAtPrecision
from numbatf.keras.metrics.confusion import SensitivityAtSpecificity as SensitivityAtSpecificity
from numbatf.keras.metrics.confusion import SpecificityAtSensitivity as SpecificityAtSensitivity
from numbatf.keras.metrics.confusion import TrueNegatives as TrueNegatives
from numbatf.keras.metrics.confusion import TruePositives as TruePositives
from numbatf.keras.metrics.functions import accuracy as accuracy
from numbatf.keras.metrics.functions import binary_accuracy as binary_accuracy
from numbatf.keras.metrics.functions import categorical_accuracy as categorical_accuracy
from numbatf.keras.metrics.functions import cosine_similarity as cosine_similarity
from numbatf.keras.metrics.functions import sparse_categorical_accuracy as sparse_categorical_accuracy
from numbatf.keras.metrics.functions import sparse_top_k_categorical_accuracy as sparse_top_k_categorical_accuracy
from numbatf.keras.metrics.functions import top_k_categorical_accuracy as top_k_categorical_accuracy
from numbatf.keras.metrics.means import Mean as Mean
from numbatf.keras.metrics.means import MeanMetricWrapper as MeanMetricWrapper
from numbatf.keras.metrics.means import MeanRelativeError as MeanRelativeError
from numbatf.keras.metrics.means import MeanTensor as MeanTensor
from numbatf.keras.metrics.means import RootMeanSquaredError as RootMeanSquaredError
from numbatf.keras.metrics.means import Sum as Sum
from numbatf.keras.metrics.scores import BinaryIoU as BinaryIoU
from numbatf.keras.metrics.scores import F1Score as F1Score
from numbatf.keras.metrics.scores import FBetaScore as FBetaScore
from numbatf.keras.metrics.scores import IoU as IoU
from numbatf.keras.metrics.scores import MeanIoU as MeanIoU
from numbatf.keras.metrics.scores import OneHotIoU as OneHotIoU
from numbatf.keras.metrics.scores import OneHotMeanIoU as OneHotMeanIoU
from numbatf.keras.metrics.scores import R2Score as R2Score
from numbatf.keras.metrics.wrapped import Accuracy as Accuracy
from numbatf.keras.metrics.wrapped import BinaryAccuracy as BinaryAccuracy
from numbatf.keras.metrics.wrapped import BinaryCrossentropy as BinaryCrossentropy
from numbatf.keras.metrics.wrapped import CategoricalAccuracy as CategoricalAccuracy
from numbatf.keras.metrics.wrapped import CategoricalCrossentropy as CategoricalCrossentropy
from numbatf.keras.metrics.wrapped import CategoricalHinge as CategoricalHinge
from numbatf.keras.metrics.wrapped import CosineSimilarity as CosineSimilarity
from numbatf.keras.metrics.wrapped import Hinge as Hinge
from numbatf.keras.metrics.wrapped import KLDivergence as KLDivergence
from numbatf.keras.metrics.wrapped import LogCoshError as LogCoshError
from numbatf.keras.metrics.wrapped import MeanAbsoluteError as MeanAbsoluteError
from numbatf.keras.metrics.wrapped import MeanAbsolutePercentageError as MeanAbsolutePercentageError
from numbatf.keras.metrics.wrapped import MeanSquaredError as MeanSquaredError
from numbatf.keras.metrics.wrapped import MeanSquaredLogarithmicError as MeanSquaredLogarithmicError
from numbatf.keras.metrics.wrapped import Poisson as Poisson
from numbatf.keras.metrics.wrapped import SparseCategoricalAccuracy as SparseCategoricalAccuracy
from numbatf.keras.metrics.wrapped import SparseCategoricalCrossentropy as SparseCategoricalCrossentropy
from numbatf.keras.metrics.wrapped import SparseTopKCategoricalAccuracy as SparseTopKCategoricalAccuracy
from numbatf.keras.metrics.wrapped import SquaredHinge as SquaredHinge
from numbatf.keras.metrics.wrapped import TopKCategoricalAccuracy as TopKCategoricalAccuracy
KLD = _KLD
MAE = _MAE
MAPE = _MAPE
MSE = _MSE
MSLE = _MSLE
deserialize = _in_keras_metrics.deserialize
get = _in_keras_metrics.get
kld = _kld
kullback_leibler_divergence = _kullback_leibler_divergence
logcosh = _logcosh
mae = _mae
mape = _mape
mse = _mse
msle = _msle
serialize = _in_keras_metrics.serialize
