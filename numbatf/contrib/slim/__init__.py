"""tf.contrib.slim: contrib's layers, variables and losses, with loops to train and evaluate."""

import typing as _typing

from numbatf import nn
from numbatf.contrib import losses, metrics
from numbatf.contrib.framework.arg_scopes import *
from numbatf.contrib.framework.notices import *
from numbatf.contrib.framework.restoring import *
from numbatf.contrib.framework.variables import *
from numbatf.contrib.layers import initializers, layers, regularizers, utils
from numbatf.contrib.layers.initializers import *
from numbatf.contrib.layers.layers import *
from numbatf.contrib.layers.regularizers import *
from numbatf.lazy import attach as _attach
from numbatf.ops import variables

if _typing.TYPE_CHECKING:
    from numbatf.contrib.slim.later import *

__getattr__, __dir__ = _attach(__name__)
