"""TensorFlow's ops, one family a module.

Families build on each other's functions through this package, as in `ops.reshape(...)`, so the
order in which they load does not matter. The ones that nearly every program needs load at once,
and the rest when one of their names is first asked for.
"""

import typing as _typing

from numbatf.graph.convert import *
from numbatf.graph.scopes import *
from numbatf.graph.static import *
from numbatf.lazy import attach as _attach
from numbatf.ops import operators as operators
from numbatf.ops.activations import *
from numbatf.ops.arithmetic import *
from numbatf.ops.casts import *
from numbatf.ops.constants import *
from numbatf.ops.convolution import *
from numbatf.ops.cross_entropy import *
from numbatf.ops.exponentials import *
from numbatf.ops.grouping import *
from numbatf.ops.indexed_slices import *
from numbatf.ops.joining import *
from numbatf.ops.logic import *
from numbatf.ops.pooling import *
from numbatf.ops.products import *
from numbatf.ops.randoms import *
from numbatf.ops.reductions import *
from numbatf.ops.selection import *
from numbatf.ops.shaping import *
from numbatf.ops.slicing import *
from numbatf.ops.state import *
from numbatf.ops.variables import *

if _typing.TYPE_CHECKING:
    from numbatf.ops.later import *
    from numbatf.ops.neural import *
else:
    __getattr__, __dir__ = _attach(__name__)
