"""tf.keras, with Keras 2's semantics. Each part loads when it is first used."""

import typing as _typing

from numbatf.lazy import attach as _attach

__version__ = "2.22.0"

if _typing.TYPE_CHECKING:
    from numbatf.keras.later import *

__getattr__, __dir__ = _attach(__name__)
