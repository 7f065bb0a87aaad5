"""tf.contrib.learn"""

from numbatf.contrib.learn import preprocessing
from numbatf.contrib.learn.modes import ModeKeys
from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__)
