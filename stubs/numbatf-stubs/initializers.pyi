# Written by `python -m tools.stubs`.
"""tf.initializers"""
from numbatf.ops.scoping.initializers import Constant as _constant
from numbatf.ops.scoping.initializers import GlorotNormal as _glorot_normal
from numbatf.ops.scoping.initializers import GlorotUniform as _glorot_uniform
from numbatf.ops.scoping.initializers import Identity as _identity
from numbatf.ops.scoping.initializers import Ones as _ones
from numbatf.ops.scoping.initializers import Orthogonal as _orthogonal
from numbatf.ops.scoping.initializers import RandomNormal as _random_normal
from numbatf.ops.scoping.initializers import RandomUniform as _random_uniform
from numbatf.ops.scoping.initializers import TruncatedNormal as _truncated_normal
from numbatf.ops.scoping.initializers import UniformUnitScaling as _uniform_unit_scaling
from numbatf.ops.scoping.initializers import VarianceScaling as _variance_scaling
from numbatf.ops.scoping.initializers import Zeros as _zeros
from numbatf.ops.scoping.initializers import he_normal as he_normal
from numbatf.ops.scoping.initializers import he_uniform as he_uniform
from numbatf.ops.scoping.initializers import lecun_normal as lecun_normal
from numbatf.ops.scoping.initializers import lecun_uniform as lecun_uniform
from numbatf.ops.scoping.readiness import tables_initializer as tables_initializer
from numbatf.ops.variables import global_variables_initializer as _global_variables
from numbatf.ops.variables import local_variables_initializer as _local_variables
from numbatf.ops.variables import variables_initializer as _variables
constant = _constant
global_variables = _global_variables
glorot_normal = _glorot_normal
glorot_uniform = _glorot_uniform
identity = _identity
local_variables = _local_variables
ones = _ones
orthogonal = _orthogonal
random_normal = _random_normal
random_uniform = _random_uniform
truncated_normal = _truncated_normal
uniform_unit_scaling = _uniform_unit_scaling
variables = _variables
variance_scaling = _variance_scaling
zeros = _zeros
