"""Control flow: conditionals, loops and the arrays that loops fill."""

from numbatf.ops.flow.arrays import *
from numbatf.ops.flow.conditionals import *
from numbatf.ops.flow.functional import *
from numbatf.ops.flow.loops import *
