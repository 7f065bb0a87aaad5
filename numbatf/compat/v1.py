"""tf.compat.v1: the same as the top level."""

import numbatf as _top
from numbatf import *
from numbatf import __dir__, __getattr__, __version__

__path__ = _top.__path__  # so that `import numbatf.compat.v1.nn` works
