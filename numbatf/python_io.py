"""tf.python_io"""

from numbatf.formats.record_files import *
