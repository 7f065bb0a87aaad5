"""tf.raw_ops"""

from numbatf.version2.raw import function_of as __getattr__
from numbatf.version2.raw import names as __dir__
