"""All the layer functions, in the one module from which programs import them."""

from numbatf.contrib.layers.divisive import *
from numbatf.contrib.layers.normalization import *
from numbatf.contrib.layers.unweighted import *
from numbatf.contrib.layers.weighted import *
