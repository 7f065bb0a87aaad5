# Written by `python -m tools.stubs`.
"""tf.autograph"""
from numbatf.autograph import experimental as experimental
from numbatf.eager.autograph.showing import set_verbosity as set_verbosity
from numbatf.eager.autograph.showing import to_code as to_code
from numbatf.eager.autograph.showing import to_graph as to_graph
