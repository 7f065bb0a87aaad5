# Written by `python -m tools.stubs`.
"""tf.keras, with Keras 2's semantics. Each part loads when it is first used."""
from numbatf.keras import activations as activations
from numbatf.keras import applications as applications
from numbatf.keras import backend as backend
from numbatf.keras import callbacks as callbacks
from numbatf.keras import constraints as constraints
from numbatf.keras import datasets as datasets
from numbatf.keras import estimator as estimator
from numbatf.keras import experimental as experimental
from numbatf.keras import initializers as initializers
from numbatf.keras import layers as layers
from numbatf.keras import losses as losses
from numbatf.keras import metrics as metrics
from numbatf.keras import mixed_precision as mixed_precision
from numbatf.keras import models as models
from numbatf.keras import optimizers as optimizers
from numbatf.keras import preprocessing as preprocessing
from numbatf.keras import regularizers as regularizers
from numbatf.keras import saving as saving
from numbatf.keras import utils as utils
from numbatf.keras.engine.inputs import Input as Input
from numbatf.keras.engine.layer import Layer as Layer
from numbatf.keras.engine.model import Model as Model
from numbatf.keras.engine.sequential import Sequential as Sequential
__version__: str
