"""The path tf.contrib.slim.python, under which programs import the same things."""

from numbatf.contrib import slim as _slim
from numbatf.contrib.aliases import alias

__path__: list[str] = []
slim = alias(f"{__name__}.slim", _slim)
vars(slim)["data"] = alias(f"{__name__}.slim.data", _slim)
