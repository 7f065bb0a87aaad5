"""Matrix products, as contractions."""

from collections.abc import Sequence

import numpy as np

from numbatf_kernels.codegen import native
from numbatf_kernels.codegen.builder import Function, Words, loop, share
from numbatf_kernels.codegen.intrinsics import call
from numbatf_kernels.codegen.simd import INT64
from numbatf_kernels.cpu import loops
from numbatf_kernels.cpu.contraction import Axis, Contraction, contract
from numbatf_kernels.cpu.tile import Tile, pack_block
from numbatf_kernels.memory import Span, Strided, ceil_div
from numbatf_kernels.tape import Tape, Word


def matmul(tape: Tape, a: Strided, b: Strided, out: Span) -> None:
    """out[..., i, j] = sum over k of a[..., i, k] * b[..., k, j]. The batch shapes are equal."""
    if not a.shape[-1]:
        loops.zero(tape, loops.whole(out))
        return
    contract(tape, a.span, b.span, out, _problem(a, b.strides, b.start, out), "matmul")


def add_matmul(tape: Tape, a: Strided, b: Strided, out: Span) -> None:
    """As `matmul`, but adds to what is in `out`."""
    if a.shape[-1]:
        problem = _problem(a, b.strides, b.start, out)
        contract(tape, a.span, b.span, out, problem, "add matmul", adds=True)


def _problem(a: Strided, b: Sequence[int], b_start: int, out: Span) -> Contraction:
    batch = list(map(Axis, out.shape[:-2], a.strides, b, out.strides))
    rows = Axis(out.shape[-2], a=a.strides[-2], c=out.strides[-2])
    # Batch entries that share one B are just more rows, so B is packed once for them all.
    return Contraction(
        batch=[axis for axis in batch if axis.b],
        rows=[*(axis for axis in batch if not axis.b), rows],
        depth=[Axis(a.shape[-1], a=a.strides[-1], b=b[-2])],
        columns=Axis(out.shape[-1], b=b[-1], c=1),
        starts=(a.start, b_start, 0),
    )


def packed_shape(b: Sequence[int], tile: Tile) -> tuple[int, int, int]:
    return ceil_div(b[-1], tile.columns), b[-2], tile.columns


def pack(tape: Tape, b: Strided, out: Span, vectors: int) -> None:
    """Lays out b's one matrix as `packed_shape` says, for a tile that is `vectors` wide."""
    (depth, columns), item = b.shape[-2:], out.dtype.itemsize
    offsets = tape.fixed(np.arange(depth, dtype=INT64) * b.strides[-2] * item)
    code = pack_block(out.dtype, vectors, columns > 1 and b.strides[-1] != 1)
    words: list[Word] = [
        code,
        b.span.at(b.start),
        offsets.at(),
        b.strides[-1] * item,
        depth,
        columns,
    ]
    words += [out.at(), out.shape[2], out.strides[0] * item]
    tape.run(
        _pack_code(), words, f"pack {[depth, columns]}", tape.parts_for(out.size / 2, out.shape[0])
    )


@native.generated
def _pack_code() -> Function:
    function = Function("pack", 3)
    table, part, parts = function.arguments
    code, b, offsets, stride, depth, columns, out, width, panel = Words(table).integers(9)
    with loop(*share((columns + width - 1) / width, part, parts)) as number:
        left = number * width
        own = width.min(columns - left)
        call(code, b + left * stride, offsets, stride, depth, own, out + number * panel)
    return function


def matmul_packed(tape: Tape, a: Strided, b: Strided, out: Span, tile: Tile) -> None:
    """As `matmul`, where b is from `pack`."""
    problem = _problem(a, [0] * (len(a.shape) - 1) + [1], 0, out)
    contract(tape, a.span, b.span, out, problem, "packed matmul", packed_for=tile)
