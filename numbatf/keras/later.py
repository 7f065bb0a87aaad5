"""The names at the top of tf.keras."""

from numbatf.keras.engine.inputs import Input
from numbatf.keras.engine.layer import Layer
from numbatf.keras.engine.model import Model
from numbatf.keras.engine.sequential import Sequential
