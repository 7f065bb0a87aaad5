"""tf.keras.utils"""

from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__)
