"""Cholesky, LU and QR factors, and determinants."""

from typing import Any, NamedTuple

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes
from numbatf.graph.context import Context
from numbatf.graph.dtypes import INDICES, DType
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Size
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ir import complex_math
from numbatf.ops.linear.diagonals import halve_diagonal, read_band
from numbatf.ops.linear.matrices import (
    FIELDS,
    SMALL,
    adjoint,
    batched,
    each_matrix,
    lapack,
    last_size,
    on_batch,
    split_shape,
    split_square,
    square_shape,
)
from numbatf_kernels.cpu import small_matrices

__all__ = ["cholesky", "matrix_determinant", "qr"]

SINGULAR = "Input matrix is not invertible."
_INDEFINITE = "Cholesky decomposition was not successful: the matrix is not positive definite."


class Lu(NamedTuple):
    lu: Tensor
    p: Tensor


class Qr(NamedTuple):
    q: Tensor
    r: Tensor


class LogMatrixDeterminant(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


CHOLESKY = Op("Cholesky", "input: T -> T", T=FIELDS)
CHOLESKY.shape(square_shape)


@CHOLESKY.lowering
def _(a: ir.Value, *, context: Context) -> Any:
    if a.shape[-1] > SMALL:
        return NotImplemented
    (lower,) = on_batch(small_matrices.cholesky, [a], [(a.shape[-2:], a.dtype)])
    # A NaN that was in the input is passed on, and is no failure.
    pivots = ir.cast(read_band(lower), np.float64)
    has_nan = ir.reduce("or", a.ne(a), [-2, -1])
    context.require(ir.reduce("and", pivots > 0, [-1]) | has_nan, lambda: _INDEFINITE)
    return lower


@CHOLESKY.host
def _(a: np.ndarray) -> np.ndarray:
    def factor(x: np.ndarray) -> list[np.ndarray]:
        # LAPACK's order is the transpose of ours, so its upper factor is our lower one.
        upper, failed = lapack("potrf", x)(x.T, lower=False)
        if failed and not np.isnan(x).any():
            raise ValueError(_INDEFINITE)
        return [upper.T]

    return each_matrix(factor, [a], [(a.shape[-2:], a.dtype)])[0]


@CHOLESKY.gradient
def _(op: Operation, dl: Tensor) -> list[Tensor]:
    lower = op.outputs[0]
    middle = halve_diagonal(ops.matmul(lower, dl, adjoint_a=True))
    half = ops.matrix_triangular_solve(lower, middle + adjoint(middle), adjoint=True)
    return [0.5 * ops.matrix_triangular_solve(lower, adjoint(half), adjoint=True)]


def cholesky(input: Any, name: str | None = None) -> Tensor:
    """The lower triangular L with L L^H = input, of which only the lower triangle is read."""
    return CHOLESKY(input, name=name)


def small_lu(a: ir.Value) -> list[ir.Value]:
    """Both factors in one matrix, the order of the rows, and that permutation's sign."""
    results = [(a.shape[-2:], a.dtype), (a.shape[-1:], np.dtype(np.int32)), ((), a.dtype)]
    return on_batch(small_matrices.lu, [a], results)


def require_pivots(triangle: ir.Value, context: Context) -> None:
    context.require(read_band(triangle).ne(0), lambda: SINGULAR)


LU = Op(
    "Lu",
    "input: T -> T, output_idx_type",
    attrs={"output_idx_type": dtypes.int32},
    T=FIELDS,
    output_idx_type=INDICES,
)


@LU.shape
def _(a: Shape) -> list[Shape]:
    return [square_shape(a), batched(*split_square(a))]


@LU.lowering
def _(a: ir.Value, *, output_idx_type: DType, context: Context) -> Any:
    if a.shape[-1] > SMALL:
        return NotImplemented
    factors, order, _ = small_lu(a)
    require_pivots(factors, context)
    return [factors, ir.cast(order, output_idx_type.storage)]


@LU.host
def _(a: np.ndarray) -> list[np.ndarray]:
    def factor(x: np.ndarray) -> list[np.ndarray]:
        factors, swaps, singular = lapack("getrf", x)(x)
        if singular:
            raise ValueError(SINGULAR)
        rows = np.arange(len(x), dtype=np.float64)[:, None]
        return [factors, lapack("laswp", rows)(rows, swaps)[:, 0]]

    return each_matrix(factor, [a], [(a.shape[-2:], a.dtype), (a.shape[-1:], np.int64)])


def lu(input: Any, output_idx_type: Any = dtypes.int32, name: str | None = None) -> Lu:
    """L and U in one matrix, without L's unit diagonal, and the order p with input[p] = L U."""
    return Lu(*LU(input, output_idx_type=output_idx_type, name=name))


def _pivots(a: np.ndarray) -> np.ndarray:
    """For each matrix, numbers whose product is its determinant."""

    def factor(x: np.ndarray) -> list[np.ndarray]:
        factors, swaps, _ = lapack("getrf", x)(x.T)
        return [np.where(swaps == np.arange(len(x)), factors.diagonal(), -factors.diagonal())]

    return each_matrix(factor, [a], [(a.shape[-1:], a.dtype)])[0]


DETERMINANT = Op("MatrixDeterminant", "input: T -> T", T=FIELDS)
DETERMINANT.shape(lambda a: split_square(a)[0])


@DETERMINANT.lowering
def _(a: ir.Value) -> Any:
    if a.shape[-1] > SMALL:
        return NotImplemented
    factors, _, sign = small_lu(a)
    pivots = ir.cast(read_band(factors), np.result_type(a.dtype, np.float64))
    return ir.cast(ir.reduce("multiply", pivots, [-1]), a.dtype) * sign


@DETERMINANT.host
def _(a: np.ndarray) -> np.ndarray:
    sign, size = _log_determinant(a)
    with np.errstate(all="ignore"):
        return (sign * np.exp(size)).astype(a.dtype)


@DETERMINANT.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor]:
    scale = dy * ops.conj(op.outputs[0])
    return [scale[..., None, None] * ops.matrix_inverse(op.inputs[0], adjoint=True)]


def matrix_determinant(input: Any, name: str | None = None) -> Tensor:
    """The determinant of each matrix."""
    return DETERMINANT(input, name=name)


LOG_DETERMINANT = Op("LogMatrixDeterminant", "input: T -> T, T", T=FIELDS)
LOG_DETERMINANT.shape(lambda a: [split_square(a)[0]] * 2)


@LOG_DETERMINANT.lowering
def _(a: ir.Value) -> Any:
    if a.shape[-1] > SMALL:
        return NotImplemented
    factors, _, sign = small_lu(a)
    pivots = read_band(factors)
    if a.dtype.kind == "c":
        real, imag = (ir.cast(part, np.float64) for part in complex_math.parts(pivots))
        size = ir.apply("sqrt", real * real + imag * imag)
    else:
        size = abs(pivots)
    signs = ir.select(size.eq(0), pivots, pivots / ir.cast(size, a.dtype))
    total = ir.reduce("add", ir.apply("log", size), [-1])
    return [sign * ir.reduce("multiply", signs, [-1]), ir.cast(total, a.dtype)]


@LOG_DETERMINANT.host
def _log_determinant(a: np.ndarray) -> list[np.ndarray]:
    pivots = _pivots(a).astype(np.result_type(a.dtype, np.float64))
    with np.errstate(all="ignore"):
        size = abs(pivots)
        return [np.where(size == 0, 0, pivots / size).prod(-1), np.log(size).sum(-1)]


@LOG_DETERMINANT.gradient
def _(op: Operation, _: Tensor, dy: Tensor) -> list[Tensor]:
    return [dy[..., None, None] * ops.matrix_inverse(op.inputs[0], adjoint=True)]


def slogdet(input: Any, name: str | None = None) -> LogMatrixDeterminant:
    """Each determinant's sign, and the logarithm of its absolute value."""
    return LogMatrixDeterminant(*LOG_DETERMINANT(input, name=name))


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of the determinant of each Hermitian positive definite matrix."""
    with ops.name_scope(name, "logdet", [matrix]):
        diagonal = ops.real(ops.matrix_diag_part(cholesky(matrix)))
        return 2.0 * ops.reduce_sum(ops.log(diagonal), [-1])


QR = Op("Qr", "input: T -> T, T", attrs={"full_matrices": False}, T=FIELDS)


def least(rows: Size, columns: Size) -> Size:
    return None if rows is None or columns is None else min(rows, columns)


@QR.shape
def _(a: Shape, *, full_matrices: bool) -> list[Shape]:
    batch, rows, columns = split_shape(a)
    inner = rows if full_matrices else least(rows, columns)
    return [batched(batch, rows, inner), batched(batch, inner, columns)]


@QR.lowering
def small_qr(a: ir.Value, *, full_matrices: bool) -> Any:
    rows, columns = a.shape[-2:]
    inner = rows if full_matrices else min(rows, columns)
    if a.dtype.kind == "c" or rows * columns * inner > 24**3:
        return NotImplemented
    shapes = (rows, inner), (rows, columns), (min(rows, columns),)
    q, r, _ = on_batch(small_matrices.qr, [a], [(shape, a.dtype) for shape in shapes])
    return [q, ir.index(r, *[slice(None)] * (a.rank - 2), slice(inner))]


@QR.host
def _(a: np.ndarray, *, full_matrices: bool) -> Any:
    rows, columns = a.shape[-2:]
    inner = rows if full_matrices else min(rows, columns)
    if min(rows, columns) <= SMALL:
        wide = a.astype(np.result_type(a.dtype, np.float64))
        return np.linalg.qr(wide, "complete" if full_matrices else "reduced")

    def factor(x: np.ndarray) -> list[np.ndarray]:
        # This form of QR is recursive, and so spends nearly all its time in matrix products.
        packed, blocks, _ = lapack("geqrt", x)(32, x)
        start = np.eye(rows, inner, dtype=x.dtype, order="F")
        q, _ = lapack("gemqrt", x)(packed[:, : min(x.shape)], blocks, start, overwrite_c=True)
        return [q, np.triu(packed[:inner])]

    return each_matrix(factor, [a], [((rows, inner), a.dtype), ((inner, columns), a.dtype)])


@QR.gradient
def _(op: Operation, dq: Tensor, dr: Tensor) -> list[Tensor]:
    (a,), (q, r) = op.inputs, op.outputs
    _, rows, columns = split_shape(a.sizes)
    if op.attrs["full_matrices"] and (rows is None or columns is None or rows > columns):
        raise NotImplementedError("The full QR factors of a tall matrix have no gradient")
    # The columns of a wide matrix beyond the first square only pass through q.
    size = last_size(q)
    square, d_rest = r[..., :size], dr[..., size:]
    dq += ops.matmul(a[..., size:], d_rest, adjoint_b=True)
    m = ops.matmul(square, dr[..., :size], adjoint_b=True) - ops.matmul(dq, q, adjoint_a=True)
    lower = halve_diagonal(m)
    both = dq + ops.matmul(q, lower + adjoint(lower))
    first = adjoint(ops.matrix_triangular_solve(square, adjoint(both), lower=False))
    return [ops.concat([first, ops.matmul(q, d_rest)], -1)]


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Qr:
    """q with orthonormal columns and upper triangular r, such that input = q r."""
    return Qr(*QR(input, full_matrices=full_matrices, name=name))
