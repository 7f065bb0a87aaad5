"""The path tf.contrib.learn.python, under which programs import the same things."""

from numbatf.contrib import learn as _learn
from numbatf.contrib.aliases import alias

__path__: list[str] = []
learn = alias(f"{__name__}.learn", _learn)
