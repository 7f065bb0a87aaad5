"""tf.contrib.framework"""

import typing as _typing

from numbatf.contrib.framework.arg_scopes import *
from numbatf.contrib.framework.notices import *
from numbatf.contrib.framework.restoring import *
from numbatf.contrib.framework.tensors import *
from numbatf.contrib.framework.variables import *
from numbatf.lazy import attach as _attach

if _typing.TYPE_CHECKING:
    from numbatf.contrib.framework.later import *

__getattr__, __dir__ = _attach(__name__)
