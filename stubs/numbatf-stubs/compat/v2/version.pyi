# Written by `python -m tools.stubs`.
"""tf.version: the release of TensorFlow 2 whose API numbatf follows."""
from builtins import int as _type_int
from builtins import str as _type_str
COMPILER_VERSION: _type_str
GIT_VERSION: _type_str
GRAPH_DEF_VERSION: _type_int
GRAPH_DEF_VERSION_MIN_CONSUMER: _type_int
GRAPH_DEF_VERSION_MIN_PRODUCER: _type_int
VERSION: _type_str
