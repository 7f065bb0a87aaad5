"""Eigenvalues and singular values."""

from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph.context import Context
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.linear.diagonals import halve_diagonal
from numbatf.ops.linear.factors import least, small_qr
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
    swapped,
)
from numbatf_kernels.cpu import small_matrices

__all__ = ["self_adjoint_eig", "self_adjoint_eigvals", "svd"]

_NOT_CONVERGED = "The decomposition was not successful. The input might not be valid."


def _diagonalized(a: ir.Value, left: bool, right: bool, symmetric: bool) -> list[ir.Value]:
    """The values, and the left and right vectors as columns."""
    size, wide = a.shape[-1], np.dtype(np.float64)
    shapes = [(size, size * wanted) for wanted in (left, right, True)]
    results = [((size,), a.dtype), *((shape, wide) for shape in shapes)]
    values, *vectors, _ = on_batch(small_matrices.diagonalize, [a], results, int(symmetric))
    return [values, *(ir.cast(swapped(rows), a.dtype) for rows in vectors)]


def _absent(a: ir.Value) -> ir.Value:
    return ir.full((0,), 0, a.dtype)


EIGH = Op("SelfAdjointEigV2", "input: T -> T, T", attrs={"compute_v": True}, T=FIELDS)


@EIGH.shape
def _(a: Shape, *, compute_v: bool) -> list[Shape]:
    return [batched(*split_square(a)), square_shape(a) if compute_v else (0,)]


@EIGH.lowering
def _(a: ir.Value, *, compute_v: bool, context: Context) -> Any:
    if a.dtype.kind == "c" or a.shape[-1] > 10:
        return NotImplemented
    values, _, vectors = _diagonalized(a, False, compute_v, symmetric=True)
    context.require(values.eq(values), lambda: _NOT_CONVERGED)
    return [values, vectors if compute_v else _absent(a)]


@EIGH.host
def _(a: np.ndarray, *, compute_v: bool) -> Any:
    def decompose(x: np.ndarray) -> Any:
        routine = lapack("heevd" if x.dtype.kind == "c" else "syevd", x)
        values, vectors, failed = routine(x, compute_v=compute_v, lower=True)
        if failed:
            raise ValueError(_NOT_CONVERGED)
        return [values, vectors][: 1 + compute_v]

    if not np.isfinite(np.tril(a)).all():
        raise ValueError(_NOT_CONVERGED)
    if a.shape[-1] <= SMALL and a.ndim > 2:
        wide = a.astype(np.result_type(a.dtype, np.float64))
        return np.linalg.eigh(wide) if compute_v else [np.linalg.eigvalsh(wide), []]
    results = [(a.shape[-1:], a.dtype), (a.shape[-2:], a.dtype)]
    return [*each_matrix(decompose, [a], results[: 1 + compute_v]), []][:2]


def _reciprocal(x: Tensor) -> Tensor:
    """1 / x, but 0 at 0, where equal values leave their vectors free to turn."""
    return x / (x * x + 1e-20)


def _gaps(values: Tensor) -> Tensor:
    return values[..., None, :] - values[..., None]


@EIGH.gradient
def _(op: Operation, de: Tensor, dv: Tensor) -> list[Tensor]:
    middle = ops.matrix_diag(de)
    e, v = op.outputs if op.attrs["compute_v"] else EIGH(op.inputs[0])
    if op.attrs["compute_v"]:
        middle += _reciprocal(_gaps(e)) * ops.matmul(v, dv, adjoint_a=True)
    da = ops.matmul(v, ops.matmul(middle, v, adjoint_b=True))
    return [halve_diagonal(da + adjoint(da))]


def self_adjoint_eig(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The eigenvalues, rising, and the eigenvectors as columns. Reads the lower triangle."""
    values, vectors = EIGH(tensor, name=name)
    return values, vectors


def self_adjoint_eigvals(tensor: Any, name: str | None = None) -> Tensor:
    """The eigenvalues, rising. Reads the lower triangle."""
    return EIGH(tensor, compute_v=False, name=name)[0]


SVD = Op("Svd", "input: T -> T, T, T", attrs={"compute_uv": True, "full_matrices": False}, T=FIELDS)


@SVD.shape
def _svd_shapes(a: Shape, *, compute_uv: bool, full_matrices: bool) -> list[Any]:
    batch, rows, columns = split_shape(a)
    count = least(rows, columns)
    vectors = [batched(batch, size, size if full_matrices else count) for size in (rows, columns)]
    return [batched(batch, count), *(vectors if compute_uv else [(0,), (0,)])]


@SVD.lowering
def _(a: ir.Value, *, compute_uv: bool, full_matrices: bool) -> Any:
    is_wide, size = a.shape[-2] < a.shape[-1], min(a.shape[-2:])
    if a.dtype.kind == "c" or not 0 < size < 16:
        return NotImplemented
    q, batch = None, [slice(None)] * (a.rank - 2)
    if a.shape[-2] != a.shape[-1]:
        factors = small_qr(swapped(a) if is_wide else a, full_matrices=full_matrices and compute_uv)
        if factors is NotImplemented:
            return factors
        q, a = factors[0], ir.index(factors[1], *batch, slice(size))
    s, u, v = _diagonalized(a, compute_uv, compute_uv, symmetric=False)
    if not compute_uv:
        return [s, _absent(a), _absent(a)]
    if q is not None:
        first, rest = (ir.index(q, *batch, slice(None), at) for at in np.s_[:size, size:])
        u = ir.concatenate([ir.matmul(first, u), rest], -1)
    return [s, v, u] if is_wide else [s, u, v]


@SVD.host
def _(a: np.ndarray, *, compute_uv: bool, full_matrices: bool) -> Any:
    import scipy.linalg

    def decompose(x: np.ndarray, routine: Any = scipy.linalg.svd) -> list[np.ndarray]:
        if not compute_uv:
            return [routine(x, compute_uv=False)]
        u, s, vh = routine(x, full_matrices=full_matrices)
        return [s, u, vh.swapaxes(-1, -2).conj()]

    # LAPACK may never return from a matrix that is not finite. Its factors are NaN.
    bad = ~np.isfinite(a).all((-2, -1))
    a = np.where(bad[..., None, None], 0, a) if bad.any() else a
    if min(a.shape[-2:]) <= SMALL:
        outputs = decompose(a.astype(np.result_type(a.dtype, np.float64)), np.linalg.svd)
    else:
        shapes = _svd_shapes(a.shape[-2:], compute_uv=True, full_matrices=full_matrices)
        results = [(shape, a.dtype) for shape in shapes[: 3 if compute_uv else 1]]
        outputs = each_matrix(decompose, [a], results)
    for output in outputs:
        output[bad] = np.nan
    return [*outputs, [], []][:3]


def _beyond(basis: Tensor, gradient: Tensor, size: Any, full: bool) -> Tensor:
    """The part of the gradient for a basis's first `size` columns that leaves their span."""
    first, d_first = basis[..., :size], gradient[..., :size]
    result = d_first - ops.matmul(first, ops.matmul(first, d_first, adjoint_a=True))
    if full:
        result -= ops.matmul(
            basis[..., size:], ops.matmul(gradient[..., size:], first, adjoint_a=True)
        )
    return result


@SVD.gradient
def _(op: Operation, ds: Tensor, du: Tensor, dv: Tensor) -> list[Tensor]:
    (a,), full = op.inputs, op.attrs["full_matrices"]
    if not op.attrs["compute_uv"]:
        _, u, v = SVD(a)
        return [ops.matmul(u * ds[..., None, :], v, adjoint_b=True)]
    _, rows, columns = split_shape(a.sizes)
    if full and (rows is None or columns is None or abs(rows - columns) > 1):
        raise NotImplementedError("Full singular vectors have no gradient unless nearly square")
    s, whole_u, whole_v = op.outputs
    size = last_size(s)
    u, v = whole_u[..., :size], whole_v[..., :size]
    f, inverse = _reciprocal(_gaps(s * s)), _reciprocal(s)[..., None, :]
    turn_u = ops.matmul(u, du[..., :size], adjoint_a=True)
    turn_v = ops.matmul(v, dv[..., :size], adjoint_a=True)
    skew_u, skew_v = turn_u - adjoint(turn_u), turn_v - adjoint(turn_v)
    middle = ops.matrix_diag(ds) + f * (skew_u * s[..., None, :] + s[..., None] * skew_v)
    if a.dtype.is_complex:
        middle -= ops.matrix_diag(ops.matrix_diag_part(skew_v)) * inverse / 2
    left = ops.matmul(u, middle) + _beyond(whole_u, du, size, full) * inverse
    right = _beyond(whole_v, dv, size, full) * inverse
    return [ops.matmul(left, v, adjoint_b=True) + ops.matmul(u, right, adjoint_b=True)]


def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None
) -> Any:
    """(s, u, v) such that tensor = u diag(s) v^H, with s falling. Without `compute_uv`, only s."""
    s, u, v = SVD(tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name)
    s = ops.real(s) if s.dtype.is_complex else s
    return (s, u, v) if compute_uv else s
