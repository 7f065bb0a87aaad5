# Written by `python -m tools.stubs`.
"""tf.keras.losses"""
from numbatf._made import keras_losses as _in_keras_losses
from numbatf.keras.losses.classes import BinaryCrossentropy as BinaryCrossentropy
from numbatf.keras.losses.classes import BinaryFocalCrossentropy as BinaryFocalCrossentropy
from numbatf.keras.losses.classes import CategoricalCrossentropy as CategoricalCrossentropy
from numbatf.keras.losses.classes import CategoricalFocalCrossentropy as CategoricalFocalCrossentropy
from numbatf.keras.losses.classes import CategoricalHinge as CategoricalHinge
from numbatf.keras.losses.classes import CosineSimilarity as CosineSimilarity
from numbatf.keras.losses.classes import Hinge as Hinge
from numbatf.keras.losses.classes import Huber as Huber
from numbatf.keras.losses.classes import KLDivergence as KLDivergence
from numbatf.keras.losses.classes import LogCosh as LogCosh
from numbatf.keras.losses.classes import Loss as Loss
from numbatf.keras.losses.classes import LossFunctionWrapper as LossFunctionWrapper
from numbatf.keras.losses.classes import MeanAbsoluteError as MeanAbsoluteError
from numbatf.keras.losses.classes import MeanAbsolutePercentageError as MeanAbsolutePercentageError
from numbatf.keras.losses.classes import MeanSquaredError as MeanSquaredError
from numbatf.keras.losses.classes import MeanSquaredLogarithmicError as MeanSquaredLogarithmicError
from numbatf.keras.losses.classes import Poisson as Poisson
from numbatf.keras.losses.classes import SparseCategoricalCrossentropy as SparseCategoricalCrossentropy
from numbatf.keras.losses.classes import SquaredHinge as SquaredHinge
from numbatf.keras.losses.functions import binary_crossentropy as binary_crossentropy
from numbatf.keras.losses.functions import binary_focal_crossentropy as binary_focal_crossentropy
from numbatf.keras.losses.functions import categorical_crossentropy as categorical_crossentropy
from numbatf.keras.losses.functions import categorical_focal_crossentropy as categorical_focal_crossentropy
from numbatf.keras.losses.functions import categorical_hinge as categorical_hinge
from numbatf.keras.losses.functions import cosine_similarity as cosine_similarity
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
from numbatf.keras.losses.weighting import Reduction as Reduction
KLD = _KLD
MAE = _MAE
MAPE = _MAPE
MSE = _MSE
MSLE = _MSLE
deserialize = _in_keras_losses.deserialize
get = _in_keras_losses.get
kld = _kld
kullback_leibler_divergence = _kullback_leibler_divergence
logcosh = _logcosh
mae = _mae
mape = _mape
mse = _mse
msle = _msle
serialize = _in_keras_losses.serialize
