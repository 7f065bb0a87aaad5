# Written by `python -m tools.stubs`.
"""tf.linalg"""
from numbatf.ops.linear.contractions import einsum as einsum
from numbatf.ops.linear.contractions import matvec as matvec
from numbatf.ops.linear.contractions import tensordot as tensordot
from numbatf.ops.linear.diagonals import diag as _tensor_diag
from numbatf.ops.linear.diagonals import diag_part as _tensor_diag_part
from numbatf.ops.linear.diagonals import matrix_band_part as _band_part
from numbatf.ops.linear.diagonals import matrix_diag as _diag
from numbatf.ops.linear.diagonals import matrix_diag_part as _diag_part
from numbatf.ops.linear.diagonals import matrix_set_diag as _set_diag
from numbatf.ops.linear.diagonals import trace as trace
from numbatf.ops.linear.factors import cholesky as cholesky
from numbatf.ops.linear.factors import logdet as logdet
from numbatf.ops.linear.factors import lu as lu
from numbatf.ops.linear.factors import matrix_determinant as _det
from numbatf.ops.linear.factors import qr as qr
from numbatf.ops.linear.factors import slogdet as slogdet
from numbatf.ops.linear.matrices import adjoint as adjoint
from numbatf.ops.linear.matrices import eye as eye
from numbatf.ops.linear.matrices import matrix_transpose as _transpose
from numbatf.ops.linear.matrices import matrix_transpose as matrix_transpose
from numbatf.ops.linear.matrix_functions import expm as expm
from numbatf.ops.linear.matrix_functions import logm as logm
from numbatf.ops.linear.matrix_functions import matrix_square_root as _sqrtm
from numbatf.ops.linear.norms import norm as norm
from numbatf.ops.linear.norms import normalize as normalize
from numbatf.ops.linear.operators.base import LinearOperator as LinearOperator
from numbatf.ops.linear.operators.composite import LinearOperatorAdjoint as LinearOperatorAdjoint
from numbatf.ops.linear.operators.composite import LinearOperatorBlockDiag as LinearOperatorBlockDiag
from numbatf.ops.linear.operators.composite import LinearOperatorComposition as LinearOperatorComposition
from numbatf.ops.linear.operators.composite import LinearOperatorInversion as LinearOperatorInversion
from numbatf.ops.linear.operators.composite import LinearOperatorKronecker as LinearOperatorKronecker
from numbatf.ops.linear.operators.composite import LinearOperatorLowRankUpdate as LinearOperatorLowRankUpdate
from numbatf.ops.linear.operators.patterned import LinearOperatorBlockLowerTriangular as LinearOperatorBlockLowerTriangular
from numbatf.ops.linear.operators.patterned import LinearOperatorPermutation as LinearOperatorPermutation
from numbatf.ops.linear.operators.patterned import LinearOperatorTridiag as LinearOperatorTridiag
from numbatf.ops.linear.operators.shifting import LinearOperatorCirculant as LinearOperatorCirculant
from numbatf.ops.linear.operators.shifting import LinearOperatorCirculant2D as LinearOperatorCirculant2D
from numbatf.ops.linear.operators.shifting import LinearOperatorCirculant3D as LinearOperatorCirculant3D
from numbatf.ops.linear.operators.shifting import LinearOperatorToeplitz as LinearOperatorToeplitz
from numbatf.ops.linear.operators.simple import LinearOperatorDiag as LinearOperatorDiag
from numbatf.ops.linear.operators.simple import LinearOperatorFullMatrix as LinearOperatorFullMatrix
from numbatf.ops.linear.operators.simple import LinearOperatorHouseholder as LinearOperatorHouseholder
from numbatf.ops.linear.operators.simple import LinearOperatorIdentity as LinearOperatorIdentity
from numbatf.ops.linear.operators.simple import LinearOperatorLowerTriangular as LinearOperatorLowerTriangular
from numbatf.ops.linear.operators.simple import LinearOperatorScaledIdentity as LinearOperatorScaledIdentity
from numbatf.ops.linear.operators.simple import LinearOperatorZeros as LinearOperatorZeros
from numbatf.ops.linear.solvers import cholesky_solve as cholesky_solve
from numbatf.ops.linear.solvers import matrix_inverse as _inv
from numbatf.ops.linear.solvers import matrix_rank as matrix_rank
from numbatf.ops.linear.solvers import matrix_solve as _solve
from numbatf.ops.linear.solvers import matrix_solve_ls as _lstsq
from numbatf.ops.linear.solvers import matrix_triangular_solve as _triangular_solve
from numbatf.ops.linear.solvers import pinv as pinv
from numbatf.ops.linear.spectra import self_adjoint_eig as _eigh
from numbatf.ops.linear.spectra import self_adjoint_eigvals as _eigvalsh
from numbatf.ops.linear.spectra import svd as svd
from numbatf.ops.linear.tridiagonal import tridiagonal_matmul as tridiagonal_matmul
from numbatf.ops.linear.tridiagonal import tridiagonal_solve as tridiagonal_solve
from numbatf.ops.maths.algebra import cross as cross
from numbatf.ops.maths.norms import global_norm as global_norm
from numbatf.ops.maths.norms import l2_normalize as l2_normalize
from numbatf.ops.products import matmul as matmul
band_part = _band_part
det = _det
diag = _diag
diag_part = _diag_part
eigh = _eigh
eigvalsh = _eigvalsh
inv = _inv
lstsq = _lstsq
set_diag = _set_diag
solve = _solve
sqrtm = _sqrtm
tensor_diag = _tensor_diag
tensor_diag_part = _tensor_diag_part
transpose = _transpose
triangular_solve = _triangular_solve
