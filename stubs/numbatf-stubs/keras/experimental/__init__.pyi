# Written by `python -m tools.stubs`.
"""tf.keras.experimental"""
from numbatf.keras.layers.features import SequenceFeatures as SequenceFeatures
from numbatf.keras.optimizers.schedules import CosineDecay as CosineDecay
from numbatf.keras.optimizers.schedules import CosineDecayRestarts as CosineDecayRestarts
