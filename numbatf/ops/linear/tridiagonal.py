"""Tridiagonal matrices. Their compact form has three rows: above, on and below the diagonal."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Context
from numbatf.graph.record import Op
from numbatf.graph.shapes import dimension_at_index
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.linear.factors import SINGULAR
from numbatf.ops.linear.matrices import (
    FIELDS,
    batched,
    last_size,
    matrix_transpose,
    on_batch,
    split_shape,
    split_square,
)
from numbatf_kernels.cpu import small_matrices

SOLVE = Op(
    "TridiagonalSolve", "diagonals: T, rhs: T -> T", attrs={"partial_pivoting": True}, T=FIELDS
)


@SOLVE.shape
def _result_shape(bands: Shape, rhs: Shape) -> Shape:
    batch, count, size = split_shape(bands, "diagonals")
    sizes.merge_size(count, 3, "The number of diagonals and 3")
    return sizes.merge(rhs, batched(batch, size, split_shape(rhs, "rhs")[2]))


@SOLVE.lowering
def _(bands: ir.Value, b: ir.Value, *, partial_pivoting: bool, context: Context) -> ir.Value:
    if not b.size:
        return b
    results = [(x.shape[-2:], x.dtype) for x in (b, bands)]
    x, work = on_batch(small_matrices.tridiagonal_solve, [bands, b], results, int(partial_pivoting))
    context.require(ir.index(work, *[slice(None)] * (b.rank - 2), 1).ne(0), lambda: SINGULAR)
    return x


def _neighbours(x: Tensor) -> tuple[Tensor, Tensor]:
    """For each row, the next and the previous one, or zeros."""
    zeros = ops.zeros_like(x[..., :1, :])
    return ops.concat([x[..., 1:, :], zeros], -2), ops.concat([zeros, x[..., :-1, :]], -2)


def adjoint_bands(bands: Tensor) -> Tensor:
    upper, main, lower = ops.unstack(ops.conj(bands)[..., None], 3, axis=-3)
    return ops.stack([_neighbours(lower)[0], main, _neighbours(upper)[1]], -3)[..., 0]


@SOLVE.gradient
def _(op: Operation, dx: Tensor) -> list[Tensor]:
    db = SOLVE(adjoint_bands(op.inputs[0]), dx, partial_pivoting=op.attrs["partial_pivoting"])
    x = ops.conj(op.outputs[0])
    following, previous = _neighbours(x)
    return [-ops.stack([ops.reduce_sum(db * own, -1) for own in (following, x, previous)], -2), db]


def compact(diagonals: Any, form: str) -> Tensor:
    if form == "compact":
        return ops.convert_to_tensor(diagonals)
    if form == "matrix":
        matrix = ops.convert_to_tensor(diagonals)
        split_square(matrix.sizes)
        parts = matrix[..., :-1, 1:], matrix, matrix[..., 1:, :-1]
        diagonals = [ops.matrix_diag_part(part) for part in parts]
    elif form != "sequence":
        raise ValueError(f"Unrecognized diagonals_format: {form}")
    if not isinstance(diagonals, tuple | list) or len(diagonals) != 3:
        raise ValueError("Expected diagonals to be a sequence of length 3.")
    upper, main, lower = map(ops.convert_to_tensor, diagonals)
    size, zero = last_size(main), ops.zeros_like(main[..., :1])
    if any(dimension_at_index(main.shape, -1) < x.shape[-1] for x in (upper, lower)):
        raise ValueError("No diagonal can be longer than the main one")
    upper, lower = ops.concat([upper, zero], -1), ops.concat([zero, lower], -1)
    return ops.stack([upper[..., :size], main, lower[..., -size:]], -2)


def tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
) -> Tensor:
    """Solves a system given as "compact", as a "sequence" of diagonals or as a whole "matrix"."""
    with ops.name_scope(name, "tridiagonal_solve", [diagonals, rhs]):
        bands = compact(diagonals, diagonals_format)
        rhs = ops.convert_to_tensor(rhs, bands.dtype)
        rhs = ops.conj(rhs) if conjugate_rhs else rhs
        if bands.sizes is not None and sizes.rank(rhs.sizes) == len(bands.sizes) - 1:
            return SOLVE(bands, rhs[..., None], partial_pivoting=partial_pivoting)[..., 0]
        turn = matrix_transpose if transpose_rhs else lambda x: x
        return turn(SOLVE(bands, turn(rhs), partial_pivoting=partial_pivoting))


def tridiagonal_matmul(
    diagonals: Any, rhs: Any, diagonals_format: str = "compact", name: str | None = None
) -> Tensor:
    """The product of a matrix, in any form that `tridiagonal_solve` takes, and `rhs`."""
    with ops.name_scope(name, "tridiagonal_matmul", [diagonals, rhs]):
        bands = compact(diagonals, diagonals_format)
        rhs = ops.convert_to_tensor(rhs, bands.dtype)
        _result_shape(bands.sizes, rhs.sizes)
        upper, main, lower = ops.unstack(bands[..., None], 3, axis=-3)
        following, previous = _neighbours(rhs)
        return upper * following + main * rhs + lower * previous
