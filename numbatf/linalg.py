"""tf.linalg"""

from numbatf.ops import cross, global_norm, l2_normalize
from numbatf.ops.linear.contractions import einsum, matvec, tensordot
from numbatf.ops.linear.diagonals import diag as tensor_diag, diag_part as tensor_diag_part, matrix_band_part as band_part, matrix_diag as diag, matrix_diag_part as diag_part, matrix_set_diag as set_diag, trace
from numbatf.ops.linear.factors import cholesky, logdet, lu, qr, slogdet, matrix_determinant as det
from numbatf.ops.linear.matrices import adjoint, eye, matrix_transpose, matrix_transpose as transpose
from numbatf.ops.linear.matrix_functions import expm, logm, matrix_square_root as sqrtm
from numbatf.ops.linear.norms import norm, normalize
from numbatf.ops.linear.operators import *
from numbatf.ops.linear.solvers import cholesky_solve, matrix_rank, pinv, matrix_inverse as inv, matrix_solve as solve, matrix_solve_ls as lstsq, matrix_triangular_solve as triangular_solve
from numbatf.ops.linear.spectra import svd, self_adjoint_eig as eigh, self_adjoint_eigvals as eigvalsh
from numbatf.ops.linear.tridiagonal import tridiagonal_matmul, tridiagonal_solve
from numbatf.ops.products import matmul
