"""Functions, loops and branches for code that is written with `Vec`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from llvmlite import ir

from numbatf_kernels.codegen import simd, target
from numbatf_kernels.codegen.simd import INT64, UINT32, Pointer, Vec

ENTRY = "entry"
_WORD = ir.IntType(64)


class Function:
    """A module's one function: `arity` int64 arguments, and an int64 status that defaults to 0."""

    def __init__(self, title: str, arity: int) -> None:
        self.module = ir.Module(title)
        function = ir.Function(self.module, ir.FunctionType(_WORD, [_WORD] * arity), ENTRY)
        function.attributes.add("nounwind")
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.arguments = [Vec(self.builder, argument, INT64) for argument in function.args]
        self.status = self.constant(0)

    def constant(self, value: Any, dtype: np.dtype = INT64, lanes: int = 1) -> Vec:
        return simd.constant(self.builder, value, dtype, lanes)

    def finish(self) -> ir.Module:
        self.builder.ret(self.status.value)
        return self.module


class Words:
    """Reads a step's arguments from its table, in order."""

    def __init__(self, address: Vec) -> None:
        self._next = Pointer.at(address, INT64)

    def integer(self) -> Vec:
        value, self._next = self._next.load(), self._next + 1
        return value

    def integers(self, count: int) -> list[Vec]:
        return [self.integer() for _ in range(count)]

    def pointer(self, dtype: np.dtype) -> Pointer:
        return Pointer.at(self.integer(), dtype)


class Variable:
    """A value that changes across branches or turns of a loop. It ends up in a register."""

    def __init__(self, initial: Vec) -> None:
        self._model = initial
        with initial.builder.goto_entry_block():
            self._slot = initial.builder.alloca(initial.value.type)
        self.set(initial)

    def get(self) -> Vec:
        model = self._model
        return Vec(model.builder, model.builder.load(self._slot), model.dtype)

    def set(self, value: Vec) -> None:
        self._model.builder.store(value.value, self._slot)


@contextmanager
def loop(start: Vec | int, stop: Vec, step: Vec | int = 1) -> Iterator[Vec]:
    """for index in range(start, stop, step), where step is positive."""
    counter = Variable(stop.like(start))
    with repeat(stop.builder) as go_on:
        index = counter.get()
        go_on(index < stop)
        yield index
        counter.set(index + step)


@contextmanager
def repeat(builder: ir.IRBuilder) -> Iterator[Any]:
    """An endless loop. The body leaves it by calling what it is given with a false condition."""
    top, end = builder.append_basic_block("loop"), builder.append_basic_block("end")

    def go_on(condition: Vec) -> None:
        body = builder.append_basic_block("body")
        builder.cbranch(condition.value, body, end)
        builder.position_at_end(body)

    builder.branch(top)
    builder.position_at_end(top)
    yield go_on
    builder.branch(top)
    builder.position_at_end(end)


def when(condition: Vec) -> AbstractContextManager[None]:
    return condition.builder.if_then(condition.value)


def either(condition: Vec) -> Iterator[bool]:
    """`for holds in either(condition):` writes its body twice, as the two arms of a branch."""
    with condition.builder.if_else(condition.value) as (then, otherwise):
        with then:
            yield True
        with otherwise:
            yield False


def share(total: Vec, part: Vec, parts: Vec) -> tuple[Vec, Vec]:
    """The start and stop of one of `parts` even shares of range(total)."""
    return total * part / parts, total * (part + 1) / parts


@contextmanager
def subnormals_as_zero(builder: ir.IRBuilder) -> Iterator[None]:
    """Flushes subnormal floats, as TensorFlow does: many x86 cores take 100 cycles over each."""
    if not target.X86:
        yield
        return
    with builder.goto_entry_block():
        cell = Pointer(builder, builder.alloca(_WORD), UINT32)

    def transfer(instruction: str) -> None:
        simd.intrinsic(builder, f"llvm.x86.sse.{instruction}", ir.VoidType(), cell.value)

    transfer("stmxcsr")
    saved = cell.load()
    cell.store(saved | 0x8040)
    transfer("ldmxcsr")
    yield
    cell.store(saved)
    transfer("ldmxcsr")
