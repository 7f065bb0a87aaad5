"""Values in registers, and pointers to them. Arithmetic on a `Vec` emits LLVM IR."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir

from numbatf_kernels.codegen import target

Operand: TypeAlias = "Vec | int | float"

BOOL, BYTE = np.dtype(np.bool_), np.dtype(np.uint8)
INT32, INT64 = np.dtype(np.int32), np.dtype(np.int64)
UINT32, UINT64 = np.dtype(np.uint32), np.dtype(np.uint64)
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
POINTER = ir.PointerType()
_I32 = ir.IntType(32)
_ELEMENTS = {BOOL: ir.IntType(1), FLOAT32: ir.FloatType(), FLOAT64: ir.DoubleType()}


def llvm_type(dtype: np.dtype, lanes: int = 1) -> ir.Type:
    """Types with no arithmetic of their own, such as float16, travel as integers of their size."""
    element = _ELEMENTS.get(dtype) or ir.IntType(8 * dtype.itemsize)
    return element if lanes == 1 else ir.VectorType(element, lanes)


def constant(builder: ir.IRBuilder, value: Any, dtype: np.dtype, lanes: int = 1) -> Vec:
    """`value` in every lane, or a list of one value for each lane."""
    convert = float if dtype in (FLOAT32, FLOAT64) else int
    items = [convert(item) for item in (value if isinstance(value, list) else [value] * lanes)]
    return Vec(builder, llvm_type(dtype, lanes)(items[0] if lanes == 1 else items), dtype)


def intrinsic(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    function = builder.module.globals.get(name)
    if function is None:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = ir.Function(builder.module, signature, name)
    return builder.call(function, arguments)


def _suffix(kind: ir.Type) -> str:
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{kind.element.intrinsic_name}"
    return str(kind.intrinsic_name)


class Vec:
    """Lanes of one dtype; a single lane is a scalar. Integers wrap, and floats follow IEEE 754."""

    count: Vec | None = None
    """For a mask of the first so many lanes, how many."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, dtype: np.dtype) -> None:
        self.builder, self.value, self.dtype = builder, value, dtype
        self.lanes: int = value.type.count if isinstance(value.type, ir.VectorType) else 1

    @property
    def is_float(self) -> bool:
        return self.dtype in (FLOAT32, FLOAT64)

    @property
    def is_signed(self) -> bool:
        return self.dtype.kind == "i"

    def like(self, other: Operand) -> Vec:
        """`other` with as many lanes as this. A Python number also takes this dtype."""
        if isinstance(other, Vec):
            return other.splat(self.lanes)
        return constant(self.builder, other, self.dtype, self.lanes)

    def splat(self, lanes: int) -> Vec:
        if self.lanes == lanes:
            return self
        assert self.lanes == 1, "only a scalar spreads over lanes"
        empty = llvm_type(self.dtype, lanes)(ir.Undefined)
        first = self._new(self.builder.insert_element(empty, self.value, _I32(0)))
        return first.shuffle([0] * lanes)

    def shuffle(self, picks: Sequence[int], other: Vec | None = None) -> Vec:
        """The chosen lanes of this vector followed by `other`."""
        if len(picks) == 1 and other is None:
            return self._new(self.builder.extract_element(self.value, _I32(picks[0])))
        mask = ir.VectorType(_I32, len(picks))(list(picks))
        second = self if other is None else other
        return self._new(self.builder.shuffle_vector(self.value, second.value, mask))

    def halves(self) -> tuple[Vec, Vec]:
        half = self.lanes // 2
        return self.shuffle(range(half)), self.shuffle(range(half, self.lanes))

    def view(self, dtype: np.dtype) -> Vec:
        """The same bits as another dtype, in as many lanes as they fill."""
        kind = llvm_type(dtype, self.lanes * self.dtype.itemsize // dtype.itemsize)
        return Vec(self.builder, self.builder.bitcast(self.value, kind), dtype)

    def to(self, dtype: np.dtype) -> Vec:
        """Converts as C does. A float must be within the range of an integer dtype."""
        if dtype == BOOL:
            return self if self.dtype == BOOL else self.ne(0)
        source, kind = self.dtype, llvm_type(dtype, self.lanes)
        wider = dtype.itemsize > source.itemsize or source == BOOL
        if self.is_float and dtype.kind == "f":
            name = "fpext" if wider else "fptrunc"
        elif self.is_float:
            name = "fptosi" if dtype.kind == "i" else "fptoui"
        elif dtype.kind == "f":
            name = "sitofp" if self.is_signed else "uitofp"
        else:
            name = "trunc" if not wider else "sext" if self.is_signed else "zext"
        return Vec(self.builder, getattr(self.builder, name)(self.value, kind), dtype)

    def call(self, name: str, *others: Operand) -> Vec:
        """Applies the LLVM intrinsic `llvm.<name>`, whose operands and result share one type."""
        kind, operands = self.value.type, [self.like(other).value for other in others]
        full_name = f"llvm.{name}.{_suffix(kind)}"
        return self._new(intrinsic(self.builder, full_name, kind, self.value, *operands))

    def fma(self, factor: Operand, addend: Operand) -> Vec:
        """self * factor + addend, rounded once where the processor can."""
        return self.call("fmuladd", factor, addend) if self.is_float else self * factor + addend

    def select(self, chosen: Operand, otherwise: Operand) -> Vec:
        """`chosen` where this boolean is true. At least one of the two must be a Vec."""
        model = chosen if isinstance(chosen, Vec) else otherwise
        assert isinstance(model, Vec)
        model = model.splat(max(self.lanes, model.lanes))
        options = model.like(chosen).value, model.like(otherwise).value
        return model._new(self.builder.select(self.value, *options))

    def any(self) -> Vec:
        if self.lanes == 1:
            return self
        bits = self.builder.bitcast(self.value, ir.IntType(self.lanes))
        return Vec(self.builder, self.builder.icmp_unsigned("!=", bits, bits.type(0)), BOOL)

    def min(self, other: Operand) -> Vec:
        """The smaller, or this one if either is NaN."""
        return (self > other).select(other, self)

    def max(self, other: Operand) -> Vec:
        """The larger, or this one if either is NaN."""
        return (self < other).select(other, self)

    def is_nan(self) -> Vec:
        return self.ne(self)

    def _new(self, value: ir.Value) -> Vec:
        return Vec(self.builder, value, self.dtype)

    def _pair(self, other: Operand) -> tuple[ir.Value, ir.Value]:
        wide = self.splat(other.lanes) if isinstance(other, Vec) and other.lanes > 1 else self
        return wide.value, wide.like(other).value

    def _emit(self, other: Operand, unsigned: str, signed: str = "", floating: str = "") -> Vec:
        name = floating if self.is_float else signed if signed and self.is_signed else unsigned
        return self._new(getattr(self.builder, name)(*self._pair(other)))

    def _compare(self, symbol: str, other: Operand) -> Vec:
        builder = self.builder
        if self.is_float:
            compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        else:
            compare = builder.icmp_signed if self.is_signed else builder.icmp_unsigned
        return Vec(builder, compare(symbol, *self._pair(other)), BOOL)

    def eq(self, other: Operand) -> Vec:
        return self._compare("==", other)

    def ne(self, other: Operand) -> Vec:
        return self._compare("!=", other)

    def __lt__(self, other: Operand) -> Vec:
        return self._compare("<", other)

    def __le__(self, other: Operand) -> Vec:
        return self._compare("<=", other)

    def __gt__(self, other: Operand) -> Vec:
        return self._compare(">", other)

    def __ge__(self, other: Operand) -> Vec:
        return self._compare(">=", other)

    def __add__(self, other: Operand) -> Vec:
        return self._emit(other, "add", floating="fadd")

    def __sub__(self, other: Operand) -> Vec:
        return self._emit(other, "sub", floating="fsub")

    def __mul__(self, other: Operand) -> Vec:
        return self._emit(other, "mul", floating="fmul")

    def __truediv__(self, other: Operand) -> Vec:
        """Integers divide as in C, towards zero. The divisor must not be zero."""
        return self._emit(other, "udiv", "sdiv", "fdiv")

    def __mod__(self, other: Operand) -> Vec:
        """The remainder as in C, with the sign of the dividend."""
        return self._emit(other, "urem", "srem", "frem")

    def __and__(self, other: Operand) -> Vec:
        return self._emit(other, "and_")

    def __or__(self, other: Operand) -> Vec:
        return self._emit(other, "or_")

    def __xor__(self, other: Operand) -> Vec:
        return self._emit(other, "xor")

    def __lshift__(self, other: Operand) -> Vec:
        return self._emit(other, "shl")

    def __rshift__(self, other: Operand) -> Vec:
        return self._emit(other, "lshr", "ashr")

    def __radd__(self, other: float) -> Vec:
        return self.like(other) + self

    def __rsub__(self, other: float) -> Vec:
        return self.like(other) - self

    def __rmul__(self, other: float) -> Vec:
        return self.like(other) * self

    def __rtruediv__(self, other: float) -> Vec:
        return self.like(other) / self

    def __neg__(self) -> Vec:
        return self._new(self.builder.fneg(self.value)) if self.is_float else 0 - self

    def __invert__(self) -> Vec:
        return self ^ -1

    def __abs__(self) -> Vec:
        return self.call("fabs") if self.is_float else (self < 0).select(-self, self)

    def __bool__(self) -> bool:
        raise TypeError("a Vec has no value while code is being written; use select() or when()")


def lane_numbers(builder: ir.IRBuilder, lanes: int, dtype: np.dtype = INT64) -> Vec:
    return constant(builder, list(range(lanes)), dtype, lanes)


def first_lanes(count: Vec, lanes: int) -> Vec:
    """A mask of the first `count` lanes. Any count will do, negative or too large."""
    count = count.min(lanes).max(0)
    mask = lane_numbers(count.builder, lanes, INT32) < count.to(INT32)
    mask.count = count
    return mask


def settle(values: Sequence[Vec]) -> None:
    """Makes these values before any later load. Left free, LLVM may load ahead and then spill."""
    size = values[0].lanes * values[0].dtype.itemsize
    if target.REGISTERS == 16 and (size == 16 or (size == 32 and target.has("avx"))):
        kind = ir.FunctionType(ir.VoidType(), [vec.value.type for vec in values])
        constraints = "x," * len(values) + "~{memory}"
        values[0].builder.asm(kind, "", constraints, [vec.value for vec in values], True)


def transpose(rows: Sequence[Vec]) -> list[Vec]:
    """Transposes a square of vectors, by shuffles that each map to one instruction."""
    size, rows = len(rows), list(rows)
    block = min(16 // rows[0].dtype.itemsize, size)

    def interleave(group: Sequence[Vec], span: int, unit: int) -> list[Vec]:
        """A perfect shuffle of `group`, within each `span` lanes, moving `unit` lanes as one."""
        half, result = len(group) // 2, []
        for first, second in zip(group[:half], group[half:], strict=True):
            for part in (0, span // 2):
                picks = [
                    side + base + part + step + lane
                    for base in range(0, size, span)
                    for step in range(0, span // 2, unit)
                    for side in (0, size)
                    for lane in range(unit)
                ]
                result.append(first.shuffle(picks, second))
        return result

    # First within each 128 bits, where shuffles are cheapest, and then those blocks as wholes.
    for start in range(0, size, block):
        for _ in range(block.bit_length() - 1):
            rows[start : start + block] = interleave(rows[start : start + block], block, 1)
    for start in range(block):
        for _ in range((size // block).bit_length() - 1):
            rows[start::block] = interleave(rows[start::block], size, block)
    return rows


def _retyped(value: ir.Value, kind: ir.Type) -> ir.Value:
    """llvmlite still tracks what a pointer points to, and takes a vector of them for just one."""
    alias = copy.copy(value)
    alias.type = kind
    return alias


class Pointer:
    """The address of an element. Adding to it counts elements."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, dtype: np.dtype) -> None:
        self.builder, self.value, self.dtype = builder, _retyped(value, POINTER), dtype
        self._stored = BYTE if dtype == BOOL else dtype

    @classmethod
    def at(cls, address: Vec, dtype: np.dtype) -> Pointer:
        return cls(address.builder, address.builder.inttoptr(address.value, POINTER), dtype)

    def __add__(self, offset: Vec | int) -> Pointer:
        index = offset.value if isinstance(offset, Vec) else ir.IntType(64)(offset)
        moved = self.builder.gep(self.value, [index], source_etype=llvm_type(self._stored))
        return Pointer(self.builder, moved, self.dtype)

    def __getitem__(self, offset: Vec | int) -> Vec:
        return (self + offset).load()

    def load(self, lanes: int = 1, mask: Vec | None = None) -> Vec:
        """Consecutive elements. Lanes outside `mask` are zero, and their memory is not touched."""
        if mask is not None:
            return self._masked_read("load", "p0", self.value, mask)
        value = self.builder.load(self.value, align=1, typ=llvm_type(self._stored, lanes))
        return self._from_memory(value)

    def store(self, vec: Vec, mask: Vec | None = None) -> None:
        if mask is None:
            self.builder.store(self._to_memory(vec), self.value, align=1)
        elif mask.count is None or target.has("avx512f"):
            self._masked_write("store", "p0", self.value, vec, mask)
        else:
            self._store_first(vec, mask.count)

    def _store_first(self, vec: Vec, count: Vec) -> None:
        """In pieces, one for each bit of the count. Before AVX-512, a masked store takes longer."""
        builder = self.builder
        with builder.goto_entry_block():
            slot = builder.alloca(llvm_type(self._stored, vec.lanes))
        spilled = Pointer(builder, slot, self.dtype)
        spilled.store(vec)
        for bit in range(vec.lanes.bit_length()):
            with builder.if_then((count & 1 << bit).ne(0).value):
                done = count & -(2 << bit)
                (self + done).store((spilled + done).load(1 << bit))

    def gather(self, offsets: Vec, mask: Vec | None = None) -> Vec:
        mask = constant(self.builder, 1, BOOL, offsets.lanes) if mask is None else mask
        return self._masked_read("gather", f"v{mask.lanes}p0", self._each(offsets), mask)

    def scatter(self, offsets: Vec, vec: Vec, mask: Vec | None = None) -> None:
        mask = constant(self.builder, 1, BOOL, offsets.lanes) if mask is None else mask
        self._masked_write("scatter", f"v{mask.lanes}p0", self._each(offsets), vec, mask)

    def _each(self, offsets: Vec) -> ir.Value:
        return _retyped((self + offsets).value, ir.VectorType(POINTER, offsets.lanes))

    def _masked_read(self, verb: str, suffix: str, address: ir.Value, mask: Vec) -> Vec:
        kind = llvm_type(self._stored, mask.lanes)
        name = f"llvm.masked.{verb}.{_suffix(kind)}.{suffix}"
        operands = address, _I32(1), mask.value, kind(None)
        return self._from_memory(intrinsic(self.builder, name, kind, *operands))

    def _masked_write(self, verb: str, suffix: str, address: ir.Value, vec: Vec, mask: Vec) -> None:
        value = self._to_memory(vec)
        name = f"llvm.masked.{verb}.{_suffix(value.type)}.{suffix}"
        intrinsic(self.builder, name, ir.VoidType(), value, address, _I32(1), mask.value)

    def _from_memory(self, value: ir.Value) -> Vec:
        vec = Vec(self.builder, value, self._stored)
        return vec.to(BOOL) if self.dtype == BOOL else vec

    def _to_memory(self, vec: Vec) -> ir.Value:
        return (vec.to(BYTE) if self.dtype == BOOL else vec).value
