"""tf.contrib.learn"""

from numbatf.contrib.learn import preprocessing
from numbatf.contrib.learn.modes import ModeKeys
