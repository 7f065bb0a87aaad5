"""tf.keras.experimental"""

from numbatf.keras.layers.features import SequenceFeatures
from numbatf.keras.optimizers.schedules import CosineDecay, CosineDecayRestarts
