"""tf.experimental.dlpack"""

from numbatf.version2.sharing import from_dlpack, to_dlpack
