"""Linear algebra."""

from numbatf.ops.linear import tridiagonal
from numbatf.ops.linear.contractions import *
from numbatf.ops.linear.diagonals import *
from numbatf.ops.linear.factors import *
from numbatf.ops.linear.matrices import *
from numbatf.ops.linear.matrix_functions import *
from numbatf.ops.linear.norms import *
from numbatf.ops.linear.solvers import *
from numbatf.ops.linear.spectra import *
