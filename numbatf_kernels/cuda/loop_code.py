"""Writes a fused loop as what one GPU thread does. Sizes, strides and addresses are arguments."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from numbatf_kernels.codegen import scalars, simd
from numbatf_kernels.codegen.builder import Variable, loop, repeat, when
from numbatf_kernels.codegen.simd import INT32, INT64, UINT32, UINT64, Vec
from numbatf_kernels.cuda.code import read, write
from numbatf_kernels.loop import Instruction, Store


class Form(NamedTuple):
    """All that shapes the code. A thread has one index on each `spread` axis, and goes along the
    `walked` axes, which are reduced or must be taken in order.

    The walk is shared by the threads of the spread axis `lane`, which take turns. Or with
    `by_keys`, that axis runs over the walk's steps sorted by where they write, and the first
    thread of each place does them all.

    The words are the number of threads, each axis's size, the sorted places and steps if any, and
    for each access its address or position, the strides that are not fixed, and perhaps its room.
    """

    spread: int
    walked: int
    lane: int
    by_keys: bool
    is_small: bool  # every index fits in 32 bits, which a GPU divides far sooner than 64
    dtypes: tuple[np.dtype | None, ...]
    strides: tuple[tuple[int | None, ...], ...]  # 0, 1, or None for one that is an argument
    body: tuple[Instruction, ...]
    stores: tuple[Store, ...]


def clamped(body: Sequence[Instruction], stores: Sequence[Store]) -> set[int]:
    """The accesses to which an offset is added."""
    loads = {access for name, _, operands, access in body if name == "load" and operands}
    return loads | {store.access for store in stores if store.offset is not None}


def fused_loop(thread: Vec, words: Iterator[Vec], form: Form) -> None:
    with when(thread < next(words)):
        _Writer(words, form).run(thread)


class _Writer:
    def __init__(self, words: Iterator[Vec], form: Form) -> None:
        self.form = form
        self.sizes = [next(words) for _ in range(form.spread + form.walked)]
        self.sorted = [next(words) for _ in range(2 * form.by_keys)]
        self.bases, self.strides, self.rooms = [], [], {}
        offset = clamped(form.body, form.stores)
        for access, strides in enumerate(form.strides):
            self.bases.append(next(words))
            self.strides.append([next(words) if fixed is None else fixed for fixed in strides])
            if access in offset:
                self.rooms[access] = next(words), next(words)

    def run(self, thread: Vec) -> None:
        form = self.form
        indices = self._split(thread, self.sizes[: form.spread])
        if not form.walked:
            self._element(indices)
            return
        reducing = [store for store in form.stores if store.reduces]
        totals = [Variable(self._identity(store, thread)) for store in reducing]
        for step in self._walk(indices[form.lane]):
            values = self._element([*indices, *self._split(step, self.sizes[form.spread :])])
            for store, total in zip(reducing, totals, strict=True):
                total.set(_combine(store, total.get(), values[store.value]))
        for store, total in zip(reducing, totals, strict=True):
            write(self._address(store.access, indices), total.get())

    def _walk(self, lane: Vec) -> Iterator[Vec]:
        """Yields once, inside a loop over the steps that are this thread's."""
        lanes = self.sizes[self.form.lane]
        if not self.form.by_keys:
            length = lane.like(1)
            for size in self.sizes[self.form.spread :]:
                length = length * size
            with loop(lane, length, lanes) as step:
                yield step
            return
        places, steps = self.sorted

        def is_alike(at: Vec) -> Vec:
            place = read(places + at.max(0).min(lanes - 1) * 8, INT64)
            return (at >= 0) & (at < lanes) & place.eq(read(places + lane * 8, INT64))

        with when(~is_alike(lane - 1)):
            at = Variable(lane)
            with repeat(lane.builder) as go_on:
                go_on(is_alike(at.get()))
                yield read(steps + at.get() * 4, INT32).to(INT64)
                at.set(at.get() + 1)

    def _split(self, flat: Vec, sizes: Sequence[Vec]) -> list[Vec]:
        """The index on each axis."""
        kind = UINT32 if self.form.is_small else UINT64
        rest, indices = flat.to(kind), []
        for size in reversed(sizes[1:]):
            outer = rest / size.to(kind)
            indices.append(rest - outer * size.to(kind))
            rest = outer
        return [index.to(INT64) for index in reversed([*indices, rest])]

    def _position(self, access: int, indices: Sequence[Vec]) -> Vec:
        position = indices[0].like(0)
        for index, stride in zip(indices, self.strides[access], strict=False):
            position = position + index * stride
        return position

    def _address(self, access: int, indices: Sequence[Vec], offset: Vec | None = None) -> Vec:
        position, dtype = self._position(access, indices), self.form.dtypes[access]
        assert dtype is not None
        if offset is not None:
            least, greatest = self.rooms[access]
            position = position + offset.to(INT64).max(least).min(greatest)
        return self.bases[access] + position * dtype.itemsize

    def _element(self, indices: Sequence[Vec]) -> list[Vec]:
        """Computes every value, and makes the stores that are not reductions."""
        values: list[Vec] = []
        for name, dtype, numbers, access in self.form.body:
            operands = [values[number] for number in numbers]
            if name == "load":
                values.append(read(self._address(access, indices, *operands), dtype))
            elif name == "position":
                values.append((self.bases[access] + self._position(access, indices)).to(dtype))
            else:
                values.append(scalars.compute(name, dtype, operands))
        for store in self.form.stores:
            if not store.reduces:
                value, offset = values[store.value], store.offset
                at = self._address(
                    store.access, indices, None if offset is None else values[offset]
                )
                write(at, _combine(store, read(at, value.dtype), value) if store.combine else value)
        return values

    def _identity(self, store: Store, model: Vec) -> Vec:
        assert store.combine is not None
        dtype = self.form.body[store.value].dtype
        return simd.constant(model.builder, scalars.identity(store.combine, dtype), dtype)


def _combine(store: Store, old: Vec, new: Vec) -> Vec:
    assert store.combine is not None
    return scalars.compute(store.combine, old.dtype, [old, new])
