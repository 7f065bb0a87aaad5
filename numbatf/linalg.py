"""tf.linalg"""

from numbatf.ops import cross, global_norm
from numbatf.ops.linear.contractions import einsum, matvec, tensordot
from numbatf.ops.linear.diagonals import diag as tensor_diag
from numbatf.ops.linear.diagonals import diag_part as tensor_diag_part
from numbatf.ops.linear.diagonals import matrix_band_part as band_part
from numbatf.ops.linear.diagonals import matrix_diag as diag
from numbatf.ops.linear.diagonals import matrix_diag_part as diag_part
from numbatf.ops.linear.diagonals import matrix_set_diag as set_diag
from numbatf.ops.linear.diagonals import trace
from numbatf.ops.linear.factors import cholesky, logdet, lu, qr, slogdet
from numbatf.ops.linear.factors import matrix_determinant as det
from numbatf.ops.linear.matrices import adjoint, eye, matrix_transpose
from numbatf.ops.linear.matrices import matrix_transpose as transpose
from numbatf.ops.linear.matrix_functions import expm, logm
from numbatf.ops.linear.matrix_functions import matrix_square_root as sqrtm
from numbatf.ops.linear.norms import norm, normalize
from numbatf.ops.linear.operators import *
from numbatf.ops.linear.solvers import cholesky_solve, matrix_rank, pinv
from numbatf.ops.linear.solvers import matrix_inverse as inv
from numbatf.ops.linear.solvers import matrix_solve as solve
from numbatf.ops.linear.solvers import matrix_solve_ls as lstsq
from numbatf.ops.linear.solvers import matrix_triangular_solve as triangular_solve
from numbatf.ops.linear.spectra import self_adjoint_eig as eigh
from numbatf.ops.linear.spectra import self_adjoint_eigvals as eigvalsh
from numbatf.ops.linear.spectra import svd
from numbatf.ops.linear.tridiagonal import tridiagonal_matmul, tridiagonal_solve
from numbatf.ops.maths.norms import l2_normalize
from numbatf.ops.products import matmul
