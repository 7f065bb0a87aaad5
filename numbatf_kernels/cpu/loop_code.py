"""Writes a fused loop's machine code. Sizes, strides and addresses are its arguments."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from numbatf_kernels.codegen import native, scalars, simd, target
from numbatf_kernels.codegen.builder import Function, Variable, Words, loop, share, when
from numbatf_kernels.codegen.scalars import PRIMITIVES
from numbatf_kernels.codegen.simd import BOOL, INT64, Pointer, Vec
from numbatf_kernels.loop import Instruction, Store


class Walk(IntEnum):
    """How an access moves along the innermost axis."""

    STAYS = 0
    NEXT = 1
    JUMPS = 2


class Sums(IntEnum):
    """Where a reduction's running totals are."""

    NONE = 0
    ROWS = 1  # the innermost axis is reduced: in the lanes of a register, folded at the end
    COLUMNS = 2  # it is kept and short: in registers, a vector of columns at a time
    MEMORY = 3  # it is kept and long: in the output, so that the input is read in order


class Form(NamedTuple):
    """All that shapes the code. The axes are `kept` outer ones, `reduced` ones and the innermost.

    The table holds each axis's size and tile; then for each access its address (or position),
    its strides, and the range of offsets that stay inside it. A task is one tile of every axis.
    A reduction's stride along a reduced axis is per tile, since each tile has its own total.
    """

    kept: int
    reduced: int
    sums: Sums
    scalar: bool  # no vectors, since the lanes' stores could collide
    ragged: bool  # the innermost axis may end in part of a vector, which doubles the code
    dtypes: tuple[np.dtype | None, ...]
    walks: tuple[Walk, ...]
    body: tuple[Instruction, ...]
    stores: tuple[Store, ...]


def lanes_for(body: Sequence[Instruction]) -> int:
    sizes = {instruction.dtype.itemsize for instruction in body if instruction.dtype != BOOL}
    return max(target.lanes(4 if 4 in sizes else max(sizes, default=1)), 2)


@native.generated
def loop_code(form: Form) -> Function:
    return _Writer(form).function


Places = list[Pointer | Vec]


class _Writer:
    def __init__(self, form: Form) -> None:
        self.form, self.function = form, Function("loop", 3)
        table, part, parts = self.function.arguments
        words, rank = Words(table), form.kept + form.reduced + 1
        sizes, tiles = words.integers(rank), words.integers(rank)
        bases: Places = []
        self.strides, self.limits = [], []
        for dtype in form.dtypes:
            bases.append(words.integer() if dtype is None else words.pointer(dtype))
            self.strides.append(words.integers(rank))
            self.limits.append(words.integers(2))
        self.totals = [store for store in form.stores if store.reduces]
        self.lanes = 1 if form.scalar else lanes_for(form.body)

        counts = [(size + tile - 1) / tile for size, tile in zip(sizes, tiles, strict=True)]
        tasks = counts[0]
        for count in counts[1:]:
            tasks = tasks * count
        with loop(*share(tasks, part, parts)) as task:
            self.extents: list[Vec] = []
            for axis in reversed(range(rank)):
                number, task = (task % counts[axis], task / counts[axis]) if axis else (task, task)
                self.extents.insert(0, (sizes[axis] - number * tiles[axis]).min(tiles[axis]))
                bases = self._move(bases, axis, number * tiles[axis], number)
            for places in self._nest(bases, range(form.kept)):
                self._slab(places)

    def _move(self, places: Places, axis: int, by: Vec, tile: Vec | None = None) -> Places:
        form = self.form
        reduced = form.kept <= axis < form.kept + form.reduced + (form.sums == Sums.ROWS)
        totals = {store.access for store in self.totals} if reduced else set()
        steps = [tile if access in totals else by for access in range(len(places))]
        return [
            place if step is None else place + step * strides[axis]
            for place, step, strides in zip(places, steps, self.strides, strict=True)
        ]

    def _nest(self, places: Places, axes: range) -> Iterator[Places]:
        """Yields once, inside loops over `axes`."""
        if not axes:
            yield places
            return
        with loop(0, self.extents[axes[0]]) as index:
            yield from self._nest(self._move(places, axes[0], index), axes[1:])

    def _vectors(self, widths: Sequence[int]) -> Iterator[tuple[Vec, int, Vec | None]]:
        """Yields (position, lanes, mask) inside loops that together cover the innermost axis."""
        extent, done = self.extents[-1], self.function.constant(0)
        for lanes in widths:
            stop = extent & -lanes
            with loop(done, stop, lanes) as at:
                yield at, lanes, None
            done = stop
        if self.form.ragged:
            with when(done < extent):
                yield done, lanes, simd.first_lanes(extent - done, lanes)

    def _slab(self, places: Places) -> None:
        """All the work for one index of the kept outer axes."""
        form = self.form
        rows = range(form.kept, form.kept + form.reduced)
        # A short body would wait on its own total, unless it keeps several.
        several = len(form.body) <= 6 and self.lanes > 1 and form.sums in (Sums.ROWS, Sums.COLUMNS)
        gathers = any(name == "load" and offset for name, _, offset, _ in form.body)
        several &= not gathers and Walk.JUMPS not in form.walks
        widths = [min(4 * self.lanes, 64), self.lanes] if several else [self.lanes]
        if form.sums == Sums.ROWS:
            totals = {lanes: self._fresh_totals(lanes) for lanes in widths}
            for row in self._nest(places, rows):
                steady = self._steady(row)
                for at, lanes, mask in self._vectors(widths):
                    self._add(totals[lanes], self._step(row, steady, at, lanes, mask), mask)
            for store, *parts in zip(self.totals, *totals.values(), strict=True):
                self._pointer(places, store).store(_fold(store, [part.get() for part in parts]))
        elif form.sums == Sums.COLUMNS:
            for at, lanes, mask in self._vectors(widths):
                running = self._fresh_totals(lanes)
                for row in self._nest(places, rows):
                    self._add(running, self._step(row, self._steady(row), at, lanes, mask), None)
                for store, total in zip(self.totals, running, strict=True):
                    self._write(places, store.access, at, total.get(), mask)
        else:
            for store in self.totals:
                for at, lanes, mask in self._vectors(widths):
                    self._write(places, store.access, at, self._identity(store, lanes), mask)
            for row in self._nest(places, rows):
                steady = self._steady(row)
                for at, lanes, mask in self._vectors(widths):
                    values = self._step(row, steady, at, lanes, mask)
                    for store in self.totals:
                        self._store(row, store, values, at, lanes, mask)

    def _identity(self, store: Store, lanes: int) -> Vec:
        assert store.combine is not None
        dtype = self.form.body[store.value].dtype
        return self.function.constant(scalars.identity(store.combine, dtype), dtype, lanes)

    def _fresh_totals(self, lanes: int) -> list[Variable]:
        return [Variable(self._identity(store, lanes)) for store in self.totals]

    def _add(self, totals: list[Variable], values: list[Vec], mask: Vec | None) -> None:
        for store, total in zip(self.totals, totals, strict=True):
            old = total.get()
            new = _combine(store, old, old.like(values[store.value]))
            total.set(new if mask is None else mask.select(new, old))

    def _steady(self, places: Places) -> dict[int, Vec]:
        """The values that stay the same along the innermost axis, computed once as scalars."""
        values: dict[int, Vec] = {}
        for number, instruction in enumerate(self.form.body):
            access = instruction.access
            stays = access < 0 or self.form.walks[access] == Walk.STAYS
            if stays and all(operand in values for operand in instruction.operands):
                operands = [values[operand] for operand in instruction.operands]
                values[number] = self._compute(places, instruction, operands, None, 1, None)
        return values

    def _step(
        self, places: Places, steady: dict[int, Vec], at: Vec, lanes: int, mask: Vec | None
    ) -> list[Vec]:
        """Computes one vector of every value, and makes the stores that are not reductions."""
        values: list[Vec] = []
        for number, instruction in enumerate(self.form.body):
            if number in steady:
                values.append(steady[number])
            else:
                operands = [values[operand] for operand in instruction.operands]
                values.append(self._compute(places, instruction, operands, at, lanes, mask))
        for store in self.form.stores:
            if not store.reduces:
                self._store(places, store, values, at, lanes, mask)
        return values

    def _compute(
        self,
        places: Places,
        instruction: Instruction,
        operands: list[Vec],
        at: Vec | None,
        lanes: int,
        mask: Vec | None,
    ) -> Vec:
        name, dtype, _, access = instruction
        if name == "load":
            return self._read(places, access, at, lanes, mask, *operands)
        if name == "position":
            start = places[access]
            assert isinstance(start, Vec)
            first = start if at is None else start + at * self.strides[access][-1]
            steps = simd.lane_numbers(start.builder, lanes, dtype)
            return steps * self.strides[access][-1].to(dtype) + first.to(dtype)
        return scalars.compute(name, dtype, [operand.splat(lanes) for operand in operands])

    def _locate(
        self, places: Places, access: int, at: Vec | None, lanes: int, offset: Vec | None
    ) -> tuple[Pointer, Vec | None]:
        """A pointer to consecutive elements, or a pointer and each lane's offset from it."""
        pointer, walk, stride = places[access], self.form.walks[access], self.strides[access][-1]
        assert isinstance(pointer, Pointer)
        if at is not None and walk != Walk.STAYS:
            pointer += at if walk == Walk.NEXT else at * stride
        if offset is not None:
            offset = offset.to(INT64).max(self.limits[access][0]).min(self.limits[access][1])
            if offset.lanes == 1:
                pointer, offset = pointer + offset, None
        if offset is None and (walk == Walk.NEXT or lanes == 1):
            return pointer, None
        steps = simd.lane_numbers(pointer.builder, lanes) * stride
        return pointer, steps if offset is None else steps + offset

    def _read(
        self,
        places: Places,
        access: int,
        at: Vec | None,
        lanes: int,
        mask: Vec | None,
        offset: Vec | None = None,
    ) -> Vec:
        pointer, offsets = self._locate(places, access, at, lanes, offset)
        return pointer.load(lanes, mask) if offsets is None else pointer.gather(offsets, mask)

    def _write(
        self,
        places: Places,
        access: int,
        at: Vec,
        value: Vec,
        mask: Vec | None,
        offset: Vec | None = None,
    ) -> None:
        pointer, offsets = self._locate(places, access, at, value.lanes, offset)
        if offsets is None:
            pointer.store(value, mask)
        else:
            pointer.scatter(offsets, value, mask)

    def _store(
        self, places: Places, store: Store, values: list[Vec], at: Vec, lanes: int, mask: Vec | None
    ) -> None:
        value = values[store.value].splat(lanes)
        offset = None if store.offset is None else values[store.offset]
        if store.combine is not None:
            old = self._read(places, store.access, at, lanes, mask, offset)
            value = _combine(store, old, value)
        self._write(places, store.access, at, value, mask, offset)

    def _pointer(self, places: Places, store: Store) -> Pointer:
        return self._locate(places, store.access, None, 1, None)[0]


def _combine(store: Store, old: Vec, new: Vec) -> Vec:
    assert store.combine is not None
    return PRIMITIVES[store.combine].emit(old, new)


def _fold(store: Store, parts: list[Vec]) -> Vec:
    """Combines all the lanes of vectors that come widest first."""
    total = parts[0]
    for part in parts[1:]:
        while total.lanes > part.lanes:
            total = _combine(store, *total.halves())
        total = _combine(store, total, part)
    while total.lanes > 1:
        total = _combine(store, *total.halves())
    return total
