"""The names of tf.contrib.learn that load on first use."""

from numbatf.contrib.learn.canned import *
from numbatf.contrib.learn.models import *
