"""tf.io.gfile"""

from numbatf.support.files import *
