"""Which objects own which variables: the graph of objects that checkpoints follow."""

from numbatf.tracking.modules import *
from numbatf.tracking.trackables import *
