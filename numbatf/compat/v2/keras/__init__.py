"""tf.compat.v2.keras: tf.keras, but for the defaults of a few layers."""

import pkgutil as _pkgutil

from numbatf import keras as _keras
from numbatf.keras import __version__
from numbatf.lazy import attach as _attach

_shared = {part.name for part in _pkgutil.iter_modules(_keras.__path__)} - {"later", "layers"}
__getattr__, __dir__ = _attach(__name__, **{name: f"numbatf.keras.{name}" for name in _shared})
