"""tf.keras.optimizers"""

from numbatf.keras.optimizers import experimental, legacy, schedules
from numbatf.keras.optimizers.adams import *
from numbatf.keras.optimizers.base import Optimizer
from numbatf.keras.optimizers.classic import *
from numbatf.keras.optimizers.finding import *
from numbatf.keras.optimizers.scaling import *
