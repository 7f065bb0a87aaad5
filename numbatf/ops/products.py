"""Matrix products."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.dtypes import INDICES, INEXACT
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Sizes
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ir import complex_math
from numbatf.ops.common import sum_to

__all__ = ["matmul"]

_TYPES = INEXACT | INDICES


def _product_shape(a: Sizes, b: Sizes, swap_a: bool, swap_b: bool) -> Sizes:
    rows, inner = a[-2:][:: -1 if swap_a else 1]
    other, columns = b[-2:][:: -1 if swap_b else 1]
    sizes.merge_size(inner, other, "Matrix size-incompatible: the inner dimensions")
    return rows, columns


def swapped(x: ir.Value, swap: bool = True) -> ir.Value:
    return ir.transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2]) if swap else x


MATMUL = Op(
    "MatMul", "a: T, b: T -> T", attrs={"transpose_a": False, "transpose_b": False}, T=_TYPES
)


@MATMUL.shape
def _(a: Shape, b: Shape, *, transpose_a: bool, transpose_b: bool) -> Shape:
    return _product_shape(
        sizes.with_rank(a, 2, "a"), sizes.with_rank(b, 2, "b"), transpose_a, transpose_b
    )


@MATMUL.lowering
def _(a: ir.Value, b: ir.Value, *, transpose_a: bool, transpose_b: bool) -> ir.Value:
    return ir.matmul(swapped(a, transpose_a), swapped(b, transpose_b))


BATCH_MATMUL = Op(
    "BatchMatMulV2", "x: T, y: T -> T", attrs={"adj_x": False, "adj_y": False}, T=_TYPES
)


@BATCH_MATMUL.shape
def _(x: Shape, y: Shape, *, adj_x: bool, adj_y: bool) -> Shape:
    x, y = sizes.with_rank_at_least(x, 2, "a"), sizes.with_rank_at_least(y, 2, "b")
    if x is None or y is None:
        return None
    return (*(sizes.broadcast(x[:-2], y[:-2]) or ()), *_product_shape(x, y, adj_x, adj_y))


@BATCH_MATMUL.lowering
def _(x: ir.Value, y: ir.Value, *, adj_x: bool, adj_y: bool) -> ir.Value:
    x, y = (complex_math.conjugate(z) if adjoint else z for z, adjoint in ((x, adj_x), (y, adj_y)))
    return ir.matmul(swapped(x, adj_x), swapped(y, adj_y))


@MATMUL.gradient
@BATCH_MATMUL.gradient
def _(op: Operation, dc: Tensor) -> list[Tensor]:
    a, b = map(ops.conj, op.inputs) if op.type == "MatMul" else op.inputs
    names = list(op.definition.attrs)
    swap_a, swap_b = (op.attrs[name] for name in names)

    def product(x: Tensor, y: Tensor, *swaps: bool) -> Tensor:
        return op.definition(x, y, **dict(zip(names, swaps, strict=True)))

    da = product(b, dc, swap_b, True) if swap_a else product(dc, b, False, not swap_b)
    db = product(dc, a, True, swap_a) if swap_b else product(a, dc, not swap_a, False)
    return [da, db] if op.type == "MatMul" else [sum_to(da, a), sum_to(db, b)]


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of two matrices, or of batches of them, which broadcast."""
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("Only one of transpose and adjoint can be True for each matrix.")
    with ops.name_scope(name, "MatMul", [a, b]) as scope:
        a, b = ops.convert_to_tensor(a, name="a"), ops.convert_to_tensor(b, name="b")
        swap_a, swap_b = bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b)
        if all(x.sizes is not None and len(x.sizes) <= 2 for x in (a, b)):
            a, b = ops.conj(a) if adjoint_a else a, ops.conj(b) if adjoint_b else b
            return MATMUL(a, b, transpose_a=swap_a, transpose_b=swap_b, name=scope)
        a, b = ops.conj(a) if transpose_a else a, ops.conj(b) if transpose_b else b
        return BATCH_MATMUL(a, b, adj_x=swap_a, adj_y=swap_b, name=scope)
