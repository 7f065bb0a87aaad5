"""The path tf.contrib.layers.python, under which programs import the same things."""

from numbatf.contrib import layers as _layers
from numbatf.contrib.aliases import alias

__path__: list[str] = []
layers = alias(f"{__name__}.layers", _layers)
