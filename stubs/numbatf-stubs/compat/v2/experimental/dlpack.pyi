# Written by `python -m tools.stubs`.
"""tf.experimental.dlpack"""
from numbatf.version2.sharing import from_dlpack as from_dlpack
from numbatf.version2.sharing import to_dlpack as to_dlpack
