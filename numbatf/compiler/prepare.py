"""Splits from a product the work that depends only on its weights, so that it can be done once."""

from collections.abc import Callable, Hashable, Iterable

from numbatf import ir
from numbatf.ir.values import Call, Shape, Value
from numbatf.ir.views import layout
from numbatf_kernels.cpu import conv, matmul, winograd
from numbatf_kernels.cpu.tile import choose_tile

PREPARATIONS = matmul.pack, winograd.transform_filter
# Few rows read the weights once anyway, and for many the packing is nothing.
_PACKED_ROWS = range(4, 1024)


def prepare(nodes: Iterable[Value], is_steady: Callable[[Value], bool]) -> None:
    """Rewrites, in place, the calls among `nodes` whose weights are held by a steady value."""
    for node in nodes:
        if isinstance(node, Call) and node.routine is matmul.matmul:
            a, b = node.inputs
            rows, is_shared = a.size // max(a.shape[-1], 1), not any(layout(b)[1][:-2])
            if rows in _PACKED_ROWS and is_shared and b.size and is_steady(ir.holder(b)):
                tile = choose_tile(b.dtype, rows, b.shape[-1])
                shape = matmul.packed_shape(b.shape, tile)
                packed = _before(node, matmul.pack, b, shape, tile.vectors)
                node.routine, node.inputs, node.options = matmul.matmul_packed, (a, packed), (tile,)
        elif isinstance(node, Call) and node.routine in (conv.conv, conv.conv_input_gradient):
            x, w = node.inputs if node.routine is conv.conv else node.inputs[::-1]
            out = ir.empty(*node.results[0])
            plan = conv.fast_plan(node.routine, x, w, out, node.options[0])  # type: ignore[arg-type]
            if plan and is_steady(ir.holder(w)):
                u = _before(node, winograd.transform_filter, w, plan.filter_shape, plan.filter)
                node.routine, node.inputs, node.options = winograd.convolve, (x, u), (plan,)


def _before(
    node: Call, routine: Callable[..., None], weights: Value, shape: Shape, option: Hashable
) -> Value:
    """The result of a call that comes just before `node`."""
    (prepared,) = ir.call(
        routine, [weights], [(shape, weights.dtype)], option, strided=node.strided
    )
    prepared.inputs[0].serial, prepared.serial = node.serial - 0.2, node.serial - 0.1
    return prepared
