"""tf.compat.v1: the same as the top level."""

import sys as _sys

from numbatf import *
from numbatf import __dir__, __getattr__, __version__
from numbatf.lazy import Alias as _Alias

# So that `import numbatf.compat.v1.nn` works, and gives numbatf.nn itself.
__path__: list[str] = []
_sys.meta_path.insert(0, _Alias(__name__, "numbatf"))
