"""Sparse tensors and the ops on them."""

from numbatf.ops.sparsity.densify import *
from numbatf.ops.sparsity.tensors import *
