# Written by `python -m tools.stubs`.
"""tf.experimental"""
from numbatf.compat.v2.experimental import dlpack as dlpack
from numbatf.compat.v2.experimental import numpy as numpy
from numbatf.data.optionals import Optional as Optional
from numbatf.version2.config import async_clear_error as async_clear_error
from numbatf.version2.config import async_scope as async_scope
