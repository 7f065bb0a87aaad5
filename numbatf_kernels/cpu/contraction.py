"""C[batch, row, column] = sum over depth of A[batch, row, depth] * B[batch, depth, column].

Batch, row and depth may each stand for several strided axes. That one form is matmul with any
transposes and broadcasts, and a convolution or either of its gradients, with nothing unrolled
in memory: A is read where it lies, through small tables of offsets.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit, target
from numbatf_kernels.codegen.intrinsics import address_of, call, poke, share
from numbatf_kernels.codegen.simd import BYTE, INT64
from numbatf_kernels.cpu import loops
from numbatf_kernels.cpu.tile import Tile, choose_tile, multiply_block, pack_block
from numbatf_kernels.memory import Span, ceil_div, merge_axes, round_up
from numbatf_kernels.tape import Tape


class Axis(NamedTuple):
    """An axis's size, and its stride through each of the three arrays."""

    size: int
    a: int = 0
    b: int = 0
    c: int = 0


class Contraction(NamedTuple):
    """The columns of C are adjacent. `starts` are the three arrays' first elements."""

    batch: Sequence[Axis]
    rows: Sequence[Axis]
    depth: Sequence[Axis]
    columns: Axis
    starts: tuple[int, int, int] = (0, 0, 0)


class _Sizes(NamedTuple):
    batch: int
    rows: int
    depth: int
    columns: int


class _Shares(NamedTuple):
    """Into how many tasks each batch entry's rows, depth and columns are cut."""

    rows: int
    depth: int
    columns: int


class _Blocks(NamedTuple):
    tile_rows: int
    tile_columns: int
    depth: int
    columns: int


class _Layout(NamedTuple):
    """In bytes. B is read in place if `b_step` is not 0. With a `b_panel` it is packed already."""

    item: int
    b_column: int
    b_step: int
    b_panel: int
    adds: int
    c_share: int
    strip: int
    packed: int


# The rows of the `axes` table: which array each group of axes is walked through.
_BATCH_A, _BATCH_B, _BATCH_C, _ROWS_A, _ROWS_C, _DEPTH_A, _DEPTH_B = range(7)
_TABLE_ROWS = 240  # a multiple of every tile's rows
_DEPTH_BLOCK = 384
_FOREIGN_CYCLES = 0.4  # for each byte
_LONG_CYCLES = 30_000_000


@jit.helper
def _offset(axes: np.ndarray, group: int, index: int) -> int:
    total = 0
    for axis in range(axes.shape[1]):
        total += index % axes[group, axis, 0] * axes[group, axis, 1]
        index //= axes[group, axis, 0]
    return total


@jit.helper
def _fill(table: int, axes: np.ndarray, group: int, first: int, count: int) -> None:
    """Writes the offsets of `count` consecutive indices of a group of axes."""
    size, stride = axes[group, 0, 0], axes[group, 0, 1]
    done = 0
    while done < count:
        start = _offset(axes, group, first + done)
        run = min(size - (first + done) % size, count - done)
        for step in range(run):
            poke(table + 8 * (done + step), start + step * stride)
        done += run


@jit.helper
def _cut(total: int, unit: int, number: int, count: int) -> tuple[int, int]:
    units = (total + unit - 1) // unit
    return units * number // count * unit, min(units * (number + 1) // count * unit, total)


@jit.kernel(parallel=True)
def _contract(
    a: int,
    b: int,
    c: int,
    axes: np.ndarray,
    sizes: _Sizes,
    shares: _Shares,
    blocks: _Blocks,
    layout: _Layout,
    multiply: int,
    pack: int,
    scratch: np.ndarray,
    parts: int,
) -> None:
    """Each task owns its part of C, or of a partial C if depth is shared. All is in bytes."""
    for part in prange(parts):
        _part(a, b, c, axes, sizes, shares, blocks, layout, multiply, pack, scratch, part, parts)


@jit.helper
def _part(
    a: int,
    b: int,
    c: int,
    axes: np.ndarray,
    sizes: _Sizes,
    shares: _Shares,
    blocks: _Blocks,
    layout: _Layout,
    multiply: int,
    pack: int,
    scratch: np.ndarray,
    part: int,
    parts: int,
) -> None:
    work = address_of(scratch) + np.int64(part) * scratch.shape[1]
    first, stop = share(sizes.batch * shares.rows * shares.depth * shares.columns, part, parts)
    for task in range(first, stop):
        _task(a, b, c, axes, sizes, shares, blocks, layout, multiply, pack, work, task)


_contract_part = jit.kernel()(_part)


@jit.helper
def _task(
    a: int,
    b: int,
    c: int,
    axes: np.ndarray,
    sizes: _Sizes,
    shares: _Shares,
    blocks: _Blocks,
    layout: _Layout,
    multiply: int,
    pack: int,
    work: int,
    task: int,
) -> None:
    left, right = _cut(sizes.columns, blocks.tile_columns, task % shares.columns, shares.columns)
    task //= shares.columns
    top, bottom = _cut(sizes.rows, blocks.tile_rows, task % shares.rows, shares.rows)
    task //= shares.rows
    front, back = _cut(sizes.depth, 1, task % shares.depth, shares.depth)
    c += task % shares.depth * layout.c_share
    task //= shares.depth
    a += _offset(axes, _BATCH_A, task)
    b += _offset(axes, _BATCH_B, task)
    c += _offset(axes, _BATCH_C, task)
    a_rows, c_rows, a_depth = work, work + 8 * _TABLE_ROWS, work + 16 * _TABLE_ROWS
    b_depth, strip, packed = a_depth + 8 * blocks.depth, work + layout.strip, work + layout.packed
    width = blocks.tile_columns * layout.item

    for k in range(front, back, max(blocks.depth, 1)):
        depth = min(blocks.depth, back - k)
        _fill(a_depth, axes, _DEPTH_A, k, depth)
        _fill(b_depth, axes, _DEPTH_B, k, depth)
        for j in range(left, right, max(blocks.columns, 1)):
            columns, source = min(blocks.columns, right - j), b + j * layout.b_column
            whole = columns // blocks.tile_columns
            if layout.b_panel:
                panels = b + j // blocks.tile_columns * layout.b_panel + k * width
                step, gap, edge, unpacked = (
                    width,
                    layout.b_panel,
                    panels + whole * layout.b_panel,
                    0,
                )
            elif layout.b_step:
                panels, step, gap, edge = source + k * layout.b_step, layout.b_step, width, packed
                source, unpacked = source + whole * width, columns % blocks.tile_columns
            else:
                panels, step, gap, edge = (
                    packed,
                    width,
                    depth * width,
                    packed + whole * depth * width,
                )
                unpacked = columns
            if unpacked:
                call(pack, source, b_depth, layout.b_column, depth, unpacked, packed)
            for i in range(top, bottom, _TABLE_ROWS):
                rows = min(_TABLE_ROWS, bottom - i)
                # Rows past the last wrap round to the first: they are read, but never written.
                _fill(a_rows, axes, _ROWS_A, i, min(rows + blocks.tile_rows, _TABLE_ROWS))
                _fill(c_rows, axes, _ROWS_C, i, rows)
                call(
                    multiply, a, a_rows, a_depth, panels, step, gap, edge, c + j * layout.item,
                    c_rows, rows, columns, depth, k > front or layout.adds != 0, strip,
                )  # fmt: skip


@functools.singledispatch
def contract(
    tape: Tape,
    a: Span,
    b: Span,
    c: Span,
    problem: Contraction,
    title: str,
    packed_for: Tile | None = None,
    adds: bool = False,
) -> None:
    """Every size must be at least 1. B may be [panels, depth, width], `packed_for` a tile.

    A GPU's tape has a form of its own.
    """
    batch, rows, depth, columns, starts = problem
    sizes = _Sizes(*(math.prod(axis.size for axis in group) for group in (*problem[:3], [columns])))
    item = c.dtype.itemsize
    tile = packed_for or choose_tile(c.dtype, sizes.rows, sizes.columns)
    groups = [
        merge_axes([axis.size for axis in group], [axis[array] * item for axis in group])[::-1]
        for group, arrays in ((batch, (1, 2, 3)), (rows, (1, 3)), (depth, (1, 2)))
        for array in arrays
    ]
    rank = max(1, *map(len, groups))
    axes = np.array([group + [(1, 0)] * (rank - len(group)) for group in groups], INT64)

    covers_c = sizes.batch * sizes.rows * sizes.columns == c.size
    parts = tape.parts_for(sizes.batch * _cycles(sizes, _Shares(1, 1, 1), tile), 1 << 30)
    transposes = columns.size > 1 and columns.b != 1
    outer = abs(depth[0].a) > abs(rows[0].a), not transposes
    shares = _best_shares(sizes, tile, parts, covers_c and not adds, outer)
    if tape.row_parts == parts and sizes.batch == 1 and b.size * item < target.LEVEL2_BYTES * 0.7:
        shares = _Shares(min(parts, ceil_div(sizes.rows, tile.rows)), 1, 1)
    out = c if shares.depth == 1 else tape.scratch((shares.depth, c.size), c.dtype)

    b_step = int(axes[_DEPTH_B, 0, 1])
    own_rows, own_columns = (
        ceil_div(sizes.rows, shares.rows),
        ceil_div(sizes.columns, shares.columns),
    )
    compact = b_step <= 4 * target.CACHE_LINE and own_rows <= 8 * tile.rows
    in_place = not transposes and len(groups[_DEPTH_B]) == 1 and (own_rows <= tile.rows or compact)
    blocks = _blocks(
        tile,
        ceil_div(sizes.depth, shares.depth),
        own_columns,
        in_place and not compact and not packed_for,
    )
    gathers = axes[_ROWS_A, 0, 1] == item and abs(axes[_DEPTH_A, 0, 1]) > 4 * target.CACHE_LINE
    gathers &= own_columns > 2 * tile.columns
    strip = round_up(16 * (_TABLE_ROWS + blocks.depth), target.CACHE_LINE)
    packed = strip + round_up(blocks.depth * 8 * item, target.CACHE_LINE)
    b_panel = b.strides[0] * item if packed_for else 0
    layout = _Layout(
        item, columns.b * item, b_step * in_place, b_panel, adds, c.size * item, strip, packed
    )
    room = (
        packed
        + blocks.depth * (tile.columns if layout.b_step or b_panel else blocks.columns) * item
    )
    parts = min(parts, sizes.batch * math.prod(shares))
    # A short product joins the team that is at work, which costs less than threads of its own.
    is_long = parts > 1 and sizes.batch * _cycles(sizes, shares, tile) > _LONG_CYCLES
    tape.call(
        _contract if is_long else _contract_part,
        a.at(starts[0]),
        b.at(starts[1]),
        out.at(starts[2]),
        tape.fixed(axes),
        sizes,
        shares,
        blocks,
        layout,
        multiply_block(tile, ceil_div(sizes.columns % tile.columns, tile.lanes), bool(gathers)),
        pack_block(c.dtype, tile.vectors, transposes),
        tape.scratch((parts, round_up(room, target.CACHE_LINE)), BYTE),
        *[parts] * is_long,
        parts=parts * (not is_long),
        title=f"{title} {list(sizes)} tile {tile.rows}x{tile.columns}",
    )
    if out is not c:
        loops.run_loop(tape, loops.sum_rows(out, c))


def _blocks(tile: Tile, depth: int, columns: int, streams: bool) -> _Blocks:
    """A strip of A stays in the level 1 cache while a block of B comes from level 2."""
    room = target.LEVEL2_BYTES * 5 // 8 // tile.dtype.itemsize
    columns = round_up(columns, tile.columns)
    if streams:
        # B is read once, from afar: few rows at a time, so that the prefetcher can follow them.
        return _Blocks(tile.rows, tile.columns, 32, columns)
    deepest = min(max(_DEPTH_BLOCK, room // columns), 1024)
    depth = min(round_up(ceil_div(depth, ceil_div(depth, deepest)), tile.lanes), depth)
    widest = max(room // depth, tile.columns)
    columns = round_up(ceil_div(columns, ceil_div(columns, widest)), tile.columns)
    return _Blocks(tile.rows, tile.columns, depth, columns)


def _cycles(sizes: _Sizes, shares: _Shares, tile: Tile) -> float:
    """The rough cost of the largest task."""
    rows = ceil_div(ceil_div(sizes.rows, tile.rows), shares.rows) * tile.rows
    columns = ceil_div(ceil_div(sizes.columns, tile.columns), shares.columns) * tile.columns
    vectors = ceil_div(min(columns, sizes.columns), tile.lanes)
    depth = ceil_div(sizes.depth, shares.depth)
    fetching = depth * (2 * vectors + rows / tile.lanes)
    joining = 8 * rows * vectors + 8000 if shares.depth > 1 else 0
    return rows * vectors * (depth / 2 + 1) + fetching + joining + 200


def _best_shares(
    sizes: _Sizes, tile: Tile, parts: int, may_share_depth: bool, outer: tuple[bool, bool]
) -> _Shares:
    """`outer` says of A and of B whether depth is the outer axis in memory."""

    def foreign(shares: _Shares) -> float:
        """How many elements a task touches that lie in other cores' caches.

        The steps before and after give each core a stretch of an array's outer axis.
        """
        rows, depth, columns = (size / count for size, count in zip(sizes[1:], shares, strict=True))
        own = [
            shares.depth if outer[0] else shares.rows,
            shares.depth if outer[1] else shares.columns,
        ]
        a, b, c = (1 - count / math.prod(shares) for count in (*own, shares.rows))
        return a * rows * depth + b * depth * columns + 2 * c * rows * columns

    def finish(shares: _Shares) -> float:
        cycles = (
            _cycles(sizes, shares, tile) + foreign(shares) * tile.dtype.itemsize * _FOREIGN_CYCLES
        )
        return ceil_div(sizes.batch * math.prod(shares), parts) * cycles

    most_rows, most_columns = ceil_div(sizes.rows, tile.rows), ceil_div(sizes.columns, tile.columns)
    most_depth = max(sizes.depth // 64, 1) if may_share_depth else 1
    options = [_Shares(1, 1, 1)] + [
        _Shares(min(rest // columns, most_rows), depth, columns)
        for tasks in {parts, ceil_div(parts, sizes.batch)}
        for depth in range(1, min(tasks, most_depth) + 1)
        for rest in [tasks // depth]
        for columns in range(1, min(rest, most_columns) + 1)
    ]
    return min(options, key=finish)
