"""Saving and restoring variables. All that this exports is in tf.train."""

from numbatf.checkpoints.managers import *
from numbatf.checkpoints.objects import *
from numbatf.checkpoints.readers import *
from numbatf.checkpoints.saver import *
from numbatf.checkpoints.starting import *
from numbatf.checkpoints.state import *
from numbatf.formats.graph_files import write_graph
