"""slim.feature_column"""

from numbatf.contrib.layers.feature_column import *
