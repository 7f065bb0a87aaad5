"""Matrices that act without being written out: tf.linalg.LinearOperator and its subclasses."""

from numbatf.ops.linear.operators.base import *
from numbatf.ops.linear.operators.composite import *
from numbatf.ops.linear.operators.patterned import *
from numbatf.ops.linear.operators.shifting import *
from numbatf.ops.linear.operators.simple import *
