"""tf.keras.datasets"""

from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__)
