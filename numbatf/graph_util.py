"""tf.graph_util"""

from numbatf.formats.freezing import *
from numbatf.formats.importing import import_graph_def
