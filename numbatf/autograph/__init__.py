"""tf.autograph"""

from numbatf.autograph import experimental
from numbatf.eager.autograph.showing import set_verbosity, to_code, to_graph
