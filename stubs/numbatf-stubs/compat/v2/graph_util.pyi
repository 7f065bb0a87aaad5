# Written by `python -m tools.stubs`.
"""tf.graph_util, as TensorFlow 2 has it."""
from numbatf.formats.importing import import_graph_def as import_graph_def
