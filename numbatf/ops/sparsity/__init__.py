"""Sparse tensors and the ops on them."""

from numbatf.ops.sparsity import set_operations as set_operations
from numbatf.ops.sparsity.cutting import *
from numbatf.ops.sparsity.densify import *
from numbatf.ops.sparsity.elementwise import *
from numbatf.ops.sparsity.multiplying import *
from numbatf.ops.sparsity.rearranging import *
from numbatf.ops.sparsity.reducing import *
from numbatf.ops.sparsity.tensors import *
