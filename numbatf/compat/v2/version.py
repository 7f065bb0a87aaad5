"""tf.version: the release of TensorFlow 2 whose API numbatf follows."""

from numbatf.formats.versions import (
    COMPILER_VERSION,
    GRAPH_DEF_VERSION,
    GRAPH_DEF_VERSION_MIN_CONSUMER,
    GRAPH_DEF_VERSION_MIN_PRODUCER,
)

VERSION = "2.22.1"
GIT_VERSION = f"v{VERSION}-numbatf"
