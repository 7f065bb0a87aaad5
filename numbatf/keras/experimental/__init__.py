"""tf.keras.experimental"""

from numbatf.keras.optimizers.schedules import CosineDecay, CosineDecayRestarts
