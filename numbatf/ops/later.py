"""The families of ops that load on first use. All that they export is at the top level."""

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
