# Written by `python -m tools.stubs`.
"""tf.keras.optimizers.experimental: where today's optimizers were before Keras 2.11."""
from numbatf.keras.optimizers.adams import Adam as Adam
from numbatf.keras.optimizers.adams import AdamW as AdamW
from numbatf.keras.optimizers.adams import Adamax as Adamax
from numbatf.keras.optimizers.adams import Lion as Lion
from numbatf.keras.optimizers.adams import Nadam as Nadam
from numbatf.keras.optimizers.base import Optimizer as Optimizer
from numbatf.keras.optimizers.classic import Adadelta as Adadelta
from numbatf.keras.optimizers.classic import Adagrad as Adagrad
from numbatf.keras.optimizers.classic import Ftrl as Ftrl
from numbatf.keras.optimizers.classic import RMSprop as RMSprop
from numbatf.keras.optimizers.classic import SGD as SGD
