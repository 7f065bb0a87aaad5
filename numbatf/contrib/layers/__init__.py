"""tf.contrib.layers"""

import typing as _typing

from numbatf.contrib.layers.initializers import *
from numbatf.contrib.layers.layers import *
from numbatf.contrib.layers.regularizers import *
from numbatf.lazy import attach as _attach

if _typing.TYPE_CHECKING:
    from numbatf.contrib.layers.later import *

__getattr__, __dir__ = _attach(__name__)
