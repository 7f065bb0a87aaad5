"""tf.graph_util, as TensorFlow 2 has it."""

from numbatf.graph_util import import_graph_def
