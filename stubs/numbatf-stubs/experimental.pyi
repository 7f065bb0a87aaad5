# Written by `python -m tools.stubs`.
"""tf.experimental"""
from numbatf.version2.config import async_clear_error as async_clear_error
from numbatf.version2.config import async_scope as async_scope
from numbatf.version2.config import output_all_intermediates as output_all_intermediates
