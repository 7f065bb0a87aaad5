"""Ops for seeing and checking what a graph computes, and for calling Python from one."""

from numbatf.ops.checks.assertion import *
from numbatf.ops.checks.assertions import *
from numbatf.ops.checks.callbacks import *
from numbatf.ops.checks.numerics import *
from numbatf.ops.checks.printing import *
from numbatf.ops.checks.structure import *
from numbatf.support.logs import get_logger
