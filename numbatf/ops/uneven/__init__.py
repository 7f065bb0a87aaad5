"""Ragged tensors, whose rows differ in length."""

from numbatf.ops.uneven.tensors import *
