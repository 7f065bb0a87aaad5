"""tf.contrib.lookup"""

from numbatf.tables.initializers import *
from numbatf.tables.maps import *
from numbatf.tables.vocabularies import *
