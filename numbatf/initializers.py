"""tf.initializers"""

from numbatf.ops.scoping.initializers import Constant as constant
from numbatf.ops.scoping.initializers import GlorotNormal as glorot_normal
from numbatf.ops.scoping.initializers import GlorotUniform as glorot_uniform
from numbatf.ops.scoping.initializers import Identity as identity
from numbatf.ops.scoping.initializers import Ones as ones
from numbatf.ops.scoping.initializers import Orthogonal as orthogonal
from numbatf.ops.scoping.initializers import RandomNormal as random_normal
from numbatf.ops.scoping.initializers import RandomUniform as random_uniform
from numbatf.ops.scoping.initializers import TruncatedNormal as truncated_normal
from numbatf.ops.scoping.initializers import UniformUnitScaling as uniform_unit_scaling
from numbatf.ops.scoping.initializers import VarianceScaling as variance_scaling
from numbatf.ops.scoping.initializers import Zeros as zeros
from numbatf.ops.scoping.initializers import he_normal, he_uniform, lecun_normal, lecun_uniform
from numbatf.ops.scoping.readiness import tables_initializer
from numbatf.ops.variables import global_variables_initializer as global_variables
from numbatf.ops.variables import local_variables_initializer as local_variables
from numbatf.ops.variables import variables_initializer as variables
