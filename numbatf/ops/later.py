"""The families of ops that load on first use. All that they export is at the top level."""

import importlib as _importlib
import typing as _typing

from numbatf.ops import imported as imported
from numbatf.ops.checks import *
from numbatf.ops.flow import *
from numbatf.ops.indexing import *
from numbatf.ops.linear import *
from numbatf.ops.maths import *
from numbatf.ops.sampling import *
from numbatf.ops.scoping import *
from numbatf.ops.segmenting import *
from numbatf.ops.sparsity import *
from numbatf.ops.text import *

if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any:
        """tf.nn's names serve other ops too. No star import takes them to the top level."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(_importlib.import_module("numbatf.ops.neural"), name)


from numbatf.ops.uneven import *
