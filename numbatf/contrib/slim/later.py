"""The names of slim that load on first use."""

from numbatf.contrib.layers.later import *
