"""Writing at indices: into a new tensor, or into a variable where it lies."""

from typing import Any

from numbatf import ir, ops
from numbatf.compiler.state import Ref
from numbatf.graph import sizes
from numbatf.graph.context import Context
from numbatf.graph.dtypes import INDICES, NUMBERS, REALS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.constants import zeros_of
from numbatf.ops.indexing.coordinates import blocks_at, blocks_shape, with_batch_coordinates

__all__ = [
    "batch_scatter_update",
    "scatter_add",
    "scatter_div",
    "scatter_max",
    "scatter_min",
    "scatter_mul",
    "scatter_nd",
    "scatter_nd_add",
    "scatter_nd_sub",
    "scatter_nd_update",
    "scatter_sub",
    "scatter_update",
    "tensor_scatter_add",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "tensor_scatter_sub",
    "tensor_scatter_update",
]

_MISMATCH = "The shapes of the updates and of what the indices name,"


def _blocks_fit(x: Shape, indices: Shape, updates: Shape) -> Shape:
    sizes.merge(updates, blocks_shape(x, indices), _MISMATCH)
    return x


def _put_blocks(
    x: ir.Value, indices: ir.Value, updates: ir.Value, combine: str | None, context: Context
) -> ir.Value:
    strides, offsets = blocks_at(x.shape, indices, context)
    combine = "or" if combine == "add" and x.dtype.kind == "b" else combine
    return ir.put(x, updates, strides, 0, offsets, combine)


SCATTER_ND = Op(
    "ScatterNd",
    "indices: Tindices, updates: T, shape: Tindices -> T",
    static=["shape"],
    Tindices=INDICES,
)
SCATTER_ND.shape(lambda indices, updates, shape: _blocks_fit(shape.as_shape(), indices, updates))
SCATTER_ND.gradient(lambda op, dy: [None, ops.gather_nd(dy, op.inputs[0]), None])


@SCATTER_ND.lowering
def _(
    indices: ir.Value, updates: ir.Value, shape: ir.Value, *, out: tuple[int, ...], context: Context
) -> ir.Value:
    return _put_blocks(zeros_of(out, updates.dtype), indices, updates, "add", context)


def scatter_nd(indices: Any, updates: Any, shape: Any, name: str | None = None) -> Tensor:
    """Zeros of `shape`, with `updates` added where `gather_nd` would read them."""
    return SCATTER_ND(indices, updates, shape, name=name)


def _into_tensor(name: str, combine: str | None, **types: Any) -> Op:
    op = Op(name, "tensor: T, indices: Tindices, updates: T -> T", Tindices=INDICES, **types)
    op.shape(_blocks_fit)
    op.lowering(lambda x, at, updates, *, context: _put_blocks(x, at, updates, combine, context))
    return op


TENSOR_UPDATE = _into_tensor("TensorScatterUpdate", None)
TENSOR_ADD = _into_tensor("TensorScatterAdd", "add", T=NUMBERS)
TENSOR_SUB = _into_tensor("TensorScatterSub", "subtract", T=NUMBERS)
TENSOR_MAX = _into_tensor("TensorScatterMax", "maximum", T=REALS)
TENSOR_MIN = _into_tensor("TensorScatterMin", "minimum", T=REALS)
TENSOR_ADD.gradient(lambda op, dy: [dy, None, ops.gather_nd(dy, op.inputs[1])])
TENSOR_SUB.gradient(lambda op, dy: [dy, None, -ops.gather_nd(dy, op.inputs[1])])


@TENSOR_MAX.gradient
@TENSOR_MIN.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    """The elements that tie for a result share its gradient."""
    (x, indices, updates), y = op.inputs, op.outputs[0]
    kept = ops.cast(ops.equal(x, y), dy.dtype)
    won = ops.cast(ops.equal(updates, ops.gather_nd(y, indices)), dy.dtype)
    share = dy / TENSOR_ADD(kept, indices, won)
    return [share * kept, None, ops.gather_nd(share, indices) * won]


@TENSOR_UPDATE.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    indices = op.inputs[1]
    taken = ops.gather_nd(dy, indices)
    return [TENSOR_UPDATE(dy, indices, ops.zeros_like(taken)), None, taken]


def tensor_scatter_update(
    tensor: Any, indices: Any, updates: Any, name: str | None = None
) -> Tensor:
    """`tensor`, with `updates` where `gather_nd` would read them. The last of a repeat wins."""
    return TENSOR_UPDATE(tensor, indices, updates, name=name)


def tensor_scatter_add(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """`tensor`, with `updates` added where `gather_nd` would read them."""
    return TENSOR_ADD(tensor, indices, updates, name=name)


def tensor_scatter_sub(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """`tensor`, with `updates` subtracted where `gather_nd` would read them."""
    return TENSOR_SUB(tensor, indices, updates, name=name)


tensor_scatter_nd_update = tensor_scatter_update
tensor_scatter_nd_add = tensor_scatter_add
tensor_scatter_nd_sub = tensor_scatter_sub


def _into_variable(name: str, combine: str | None, types: Any) -> Op:
    return Op(
        name,
        "ref: &T, indices: Tindices, updates: T -> &T",
        attrs={"use_locking": combine is None},
        writes=True,
        Tindices=INDICES,
        **({"T": types} if combine else {}),
    ).no_gradient()


def _rows_fit(x: Shape, indices: Shape, updates: Shape) -> Shape:
    if sizes.with_rank_at_least(x, 1, "the variable") and indices is not None and updates:
        sizes.merge(updates, (*indices, *(x or ())[1:]), _MISMATCH)
    return x


def _on_rows(name: str, combine: str | None, types: Any = NUMBERS) -> Op:
    op = _into_variable(name, combine, types)
    op.shape(_rows_fit)

    @op.lowering
    def _(ref: Ref, indices: ir.Value, updates: ir.Value, *, context: Context) -> Ref:
        x = ref.read(widen=False)
        context.require_below(indices, x.shape[0], "indices")
        if combine == "divide" and x.dtype.kind in "iu" and indices.size:
            context.require(updates.ne(0), lambda: "Integer division by zero")
        return ref.write(ir.scatter(x, indices, ir.cast(updates, x.dtype), combine=combine))

    return op


def _on_blocks(name: str, combine: str | None) -> Op:
    op = _into_variable(name, combine, NUMBERS)
    op.shape(_blocks_fit)

    @op.lowering
    def _(ref: Ref, indices: ir.Value, updates: ir.Value, *, context: Context) -> Ref:
        x = ref.read(widen=False)
        return ref.write(_put_blocks(x, indices, ir.cast(updates, x.dtype), combine, context))

    return op


SCATTER_UPDATE = _on_rows("ScatterUpdate", None)
SCATTER_ADD = _on_rows("ScatterAdd", "add")
SCATTER_SUB = _on_rows("ScatterSub", "subtract")
SCATTER_MUL = _on_rows("ScatterMul", "multiply")
SCATTER_DIV = _on_rows("ScatterDiv", "divide")
SCATTER_MIN = _on_rows("ScatterMin", "minimum", REALS)
SCATTER_MAX = _on_rows("ScatterMax", "maximum", REALS)
SCATTER_ND_UPDATE = _on_blocks("ScatterNdUpdate", None)
SCATTER_ND_ADD = _on_blocks("ScatterNdAdd", "add")
SCATTER_ND_SUB = _on_blocks("ScatterNdSub", "subtract")


def scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Tensor:
    """Sets the rows of a variable that `indices` name. The last of a repeat wins."""
    return SCATTER_UPDATE(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_add(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """Adds to the rows of a variable that `indices` name."""
    return SCATTER_ADD(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_sub(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """Subtracts from the rows of a variable that `indices` name."""
    return SCATTER_SUB(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_mul(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """Multiplies the rows of a variable that `indices` name."""
    return SCATTER_MUL(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_div(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """Divides the rows of a variable that `indices` name."""
    return SCATTER_DIV(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_min(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """Lowers the rows of a variable that `indices` name to at most `updates`."""
    return SCATTER_MIN(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_max(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """Raises the rows of a variable that `indices` name to at least `updates`."""
    return SCATTER_MAX(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_nd_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Tensor:
    """Sets what `gather_nd` would read of a variable."""
    return SCATTER_ND_UPDATE(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_nd_add(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """Adds to what `gather_nd` would read of a variable."""
    return SCATTER_ND_ADD(ref, indices, updates, use_locking=use_locking, name=name)


def scatter_nd_sub(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """Subtracts from what `gather_nd` would read of a variable."""
    return SCATTER_ND_SUB(ref, indices, updates, use_locking=use_locking, name=name)


def batch_scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Tensor:
    """Sets what `batch_gather` would read of a variable."""
    with ops.name_scope(name, "BatchScatterUpdate", [ref, indices, updates]):
        indices = ops.convert_to_tensor(indices, name="indices")
        if indices.sizes is None:
            raise ValueError("batch_scatter_update needs indices of known rank")
        coordinates = with_batch_coordinates(ops.expand_dims(indices, -1), len(indices.sizes) - 1)
        return scatter_nd_update(ref, coordinates, updates, use_locking)
