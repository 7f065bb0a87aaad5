"""The machine-specific core of every product: a tile summed in registers, and the packing of B.

Tables hold offsets in bytes. `multiply_block` and `pack_block` are called by `contraction`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from numbatf_kernels.codegen import native, simd, target
from numbatf_kernels.codegen.builder import (
    Function,
    Variable,
    either,
    loop,
    subnormals_as_zero,
    when,
)
from numbatf_kernels.codegen.simd import INT64, Pointer, Vec


class Tile(NamedTuple):
    """`rows` by `vectors` registers of sums."""

    dtype: np.dtype
    rows: int
    vectors: int

    @property
    def lanes(self) -> int:
        return target.lanes(self.dtype.itemsize)

    @property
    def columns(self) -> int:
        return self.vectors * self.lanes


def choose_tile(dtype: np.dtype, rows: int, columns: int) -> Tile:
    """The tile that wastes least on a product of this size."""
    # A tile also needs a register for each vector of B and one for an element of A.
    shapes = {
        16: [(6, 2), (4, 3), (8, 1), (2, 4), (1, 8)],
        32: [(6, 4), (8, 3), (8, 2), (8, 1), (4, 4), (2, 8), (1, 8)],
    }[target.REGISTERS]

    def cycles(tile: Tile) -> float:
        def turn(vectors: int) -> float:
            """Bound by two multiply-adds a cycle, by two loads a cycle, or by their latency."""
            return max(tile.rows * vectors / 2, (tile.rows + vectors + 1) / 2, 4)

        full, rest = divmod(columns, tile.columns)
        edge = turn(-(-rest // tile.lanes)) if rest else 0
        return -(-rows // tile.rows) * (full * turn(tile.vectors) + edge)

    tiles = [Tile(dtype, *shape) for shape in shapes]
    # The first is the best of those that tie or nearly do.
    least = min(map(cycles, tiles))
    return next(tile for tile in tiles if cycles(tile) <= 1.06 * least)


@native.generated
def multiply_block(tile: Tile, edge_vectors: int, gathers: bool) -> Function:
    """C[i, j] = (C[i, j] if adds else 0) + sum over k of A[i, k] * B[k, j], for one block.

        A[i, k] is at a + a_rows[i] + a_depth[k]
        B[k, j] is at b + (j // tile.columns) * b_panel + k * b_step + (j % tile.columns) elements
        C[i, j] is at c + c_rows[i] + j elements

    The row tables are padded to whole tiles. A last, partial panel of B is `edge_vectors` wide,
    padded with zeros, and lies packed at `b_edge`. With `gathers`, each tile's rows of A are first
    copied to `strip`, which pays when A is transposed.
    """
    function = Function("multiply_block", 14)
    a, a_rows, a_depth, b, b_step, b_panel, b_edge, c, c_rows = function.arguments[:9]
    rows, columns, depth, adds, strip = function.arguments[9:]
    dtype, lanes, size = tile.dtype, tile.lanes, tile.dtype.itemsize
    a_table, c_table, depth_table = (Pointer.at(at, INT64) for at in (a_rows, c_rows, a_depth))
    strip_width = -(-tile.rows // 4) * 4

    def gather(starts: list[Vec]) -> None:
        apart = function.constant(0)
        for row, start in enumerate(starts):
            apart |= start - starts[0] - row * size
        for adjacent in either(apart.eq(0)):
            with loop(0, depth) as k:
                into = Pointer.at(strip, dtype) + k * strip_width
                row = 0
                while row < tile.rows:
                    count = 1 << (tile.rows - row).bit_length() - 1 if adjacent else 1
                    (into + row).store(Pointer.at(starts[row] + depth_table[k], dtype).load(count))
                    row += count

    def panel(
        left: Callable[[Vec], list[Pointer]], right: Vec, step: Vec, vectors: int
    ) -> list[list[Variable]]:
        zero = function.constant(0, dtype, lanes)
        sums = [[Variable(zero) for _ in range(vectors)] for _ in range(tile.rows)]
        cursor = Variable(right)

        def turn(k: Vec) -> None:
            source = Pointer.at(cursor.get(), dtype)
            cursor.set(cursor.get() + step)
            across = [(source + vector * lanes).load(lanes) for vector in range(vectors)]
            for element, totals in zip(left(k), sums, strict=True):
                spread = element.load().splat(lanes)
                for total, vector in zip(totals, across, strict=True):
                    total.set(spread.fma(vector, total.get()))
                simd.settle([total.get() for total in totals])

        with loop(0, depth & -2, 2) as k:
            turn(k)
            turn(k + 1)
        with when((depth & 1).ne(0)):
            turn(depth - 1)
        return sums

    def write(sums: list[list[Variable]], first: Vec, column: Vec, mask: Vec | None) -> None:
        for adding in either(adds.ne(0)):
            for row, totals in enumerate(sums):
                with when(first + row < rows):
                    out = Pointer.at(c + c_table[first + row], dtype) + column
                    for vector, total in enumerate(totals):
                        place = out + vector * lanes
                        part = mask if vector == len(totals) - 1 else None
                        value = total.get() + place.load(lanes, part) if adding else total.get()
                        place.store(value, part)

    with subnormals_as_zero(function.builder), loop(0, rows, tile.rows) as first:
        starts = [a + a_table[first + row] for row in range(tile.rows)]
        if gathers:
            gather(starts)

        def left(k: Vec) -> list[Pointer]:
            if gathers:
                return [Pointer.at(strip, dtype) + k * strip_width + i for i in range(tile.rows)]
            offset = depth_table[k]
            return [Pointer.at(start + offset, dtype) for start in starts]

        panels = columns / tile.columns
        with loop(0, panels) as number:
            sums = panel(left, b + number * b_panel, b_step, tile.vectors)
            write(sums, first, number * tile.columns, None)
        if edge_vectors:
            done = panels * tile.columns
            with when(done < columns):
                step = function.constant(tile.columns * size)
                mask = simd.first_lanes(columns - done - (edge_vectors - 1) * lanes, lanes)
                write(panel(left, b_edge, step, edge_vectors), first, done, mask)
    return function


@native.generated
def pack_block(dtype: np.dtype, vectors: int, transposes: bool) -> Function:
    """Copies B[k, j], at b + b_depth[k] + j * stride, to panels of depth by `vectors` vectors.

    The last panel is padded to a whole vector. Unless it `transposes`, the stride is one element.
    """
    function = Function("pack_block", 6)
    b, b_depth, stride, depth, columns, packed = function.arguments
    lanes, size = target.lanes(dtype.itemsize), dtype.itemsize
    width, table = vectors * lanes, Pointer.at(b_depth, INT64)

    def into(k: Vec, column: Vec) -> Pointer:
        return Pointer.at(packed, dtype) + ((column / width * depth + k) * width + column % width)

    if not transposes:
        whole = columns / width * width
        with loop(0, depth) as k:
            row = Pointer.at(b + table[k], dtype)
            cursor = Variable(k * width)
            with loop(0, whole, width) as column:
                for lane in range(0, width, lanes):
                    value = (row + column + lane).load(lanes)
                    (Pointer.at(packed, dtype) + cursor.get() + lane).store(value)
                cursor.set(cursor.get() + depth * width)
            with loop(whole, columns, lanes) as column:
                mask = simd.first_lanes(columns - column, lanes)
                into(k, column).store((row + column).load(lanes, mask))
        return function

    numbers = simd.lane_numbers(function.builder, lanes)
    with loop(0, columns, lanes) as column:
        # Past the last column its values repeat; they reach no element of C.
        starts = [b + (column + lane).min(columns - 1) * stride for lane in range(lanes)]
        with loop(0, depth, lanes) as first:
            offsets = (table + first).load(lanes, simd.first_lanes(depth - first, lanes))
            broken = (offsets - table[first]).ne(numbers * size).any() | (first + lanes > depth)
            for slowly in either(broken):
                if slowly:
                    with loop(first, (first + lanes).min(depth)) as k:
                        for lane, start in enumerate(starts):
                            element = Pointer.at(start + table[k], dtype).load()
                            (into(k, column) + lane).store(element)
                else:
                    rows = [Pointer.at(at + table[first], dtype).load(lanes) for at in starts]
                    for lane, vector in enumerate(simd.transpose(rows)):
                        (into(first, column) + lane * width).store(vector)
    return function
