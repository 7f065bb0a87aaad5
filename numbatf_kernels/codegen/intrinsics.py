"""Explicit vectors and raw memory for `@njit` code. `Vec` writes the instructions."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model
from numba.np.numpy_support import as_dtype

from numbatf_kernels.codegen import jit, simd, target
from numbatf_kernels.codegen.builder import Variable, either
from numbatf_kernels.codegen.simd import INT64, Pointer, Vec


class Vector(types.Type):
    """A full register of one dtype."""

    def __init__(self, element: types.Type) -> None:
        super().__init__(f"vector({element})")
        self.dtype: np.dtype = as_dtype(element)
        self.lanes = target.lanes(self.dtype.itemsize)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, simd.llvm_type(kind.dtype, kind.lanes))


def _builtin(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Lets kernels call a function over `Vec` and `Pointer`. `result` gives its Numba type."""

    def register(write: Callable[..., Any]) -> Callable[..., Any]:
        _register(write, write, result, types.VarArg(types.Any))
        return write

    return register


def _register(name: Any, write: Any, result: Callable[..., Any], *accepted: Any) -> None:
    class Typing(AbstractTemplate):
        key = staticmethod(name)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            kinds = [types.unliteral(kind) for kind in arguments]
            returned = result(*kinds)
            return returned and returned(*kinds)

    infer_global(name, types.Function(Typing))

    @lower_builtin(name, *accepted)
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        def wrap(kind: types.Type, value: ir.Value) -> Vec | Pointer:
            if isinstance(kind, types.Array):
                data = context.make_array(kind)(context, builder, value).data
                return Pointer(builder, data, as_dtype(kind.dtype))
            return Vec(builder, value, kind.dtype if isinstance(kind, Vector) else as_dtype(kind))

        outcome = write(*map(wrap, signature.args, arguments))
        return context.get_dummy_value() if outcome is None else outcome.value


def lanewise(formula: Callable[..., Vec]) -> Callable[..., Any]:
    """Lets kernels call a formula over `Vec`. Its result has the type of its first argument."""
    return _builtin(lambda first, *others: first)(formula)


def _both_vectors(left: types.Type, right: types.Type | None = None) -> types.Type | None:
    return left if isinstance(left, Vector) and left == right else None


for _operator in operator.add, operator.sub, operator.mul, operator.truediv:
    _register(_operator, _operator, _both_vectors, Vector, Vector)


@_builtin(lambda array: types.int64)
def lanes_of(array: Pointer) -> Vec:
    """How many of this array's elements make a vector."""
    return simd.constant(array.builder, target.lanes(array.dtype.itemsize), INT64)


@_builtin(lambda array, value: Vector(array.dtype))
def splat(array: Pointer, value: Vec) -> Vec:
    """A vector of this array's dtype with `value` in every lane."""
    return value.to(array.dtype).splat(target.lanes(array.dtype.itemsize))


@_builtin(lambda array, index, count: Vector(array.dtype))
def load(array: Pointer, index: Vec, count: Vec) -> Vec:
    """A vector from flat position `index`. Only `count` elements are read; the rest are zero."""
    lanes = target.lanes(array.dtype.itemsize)
    result = Variable(simd.constant(array.builder, 0, array.dtype, lanes))
    for full in either(count >= lanes):
        result.set((array + index).load(lanes, None if full else simd.first_lanes(count, lanes)))
    return result.get()


@_builtin(lambda array, index, count, vector: types.none)
def store(array: Pointer, index: Vec, count: Vec, vector: Vec) -> None:
    """Writes at most `count` lanes at flat position `index`."""
    for full in either(count >= vector.lanes):
        (array + index).store(vector, None if full else simd.first_lanes(count, vector.lanes))


@jit.helper
def share(total: int, part: int, parts: int) -> tuple[int, int]:
    """The start and stop of one of `parts` even shares of range(total)."""
    number = np.int64(part)  # a prange counts in unsigned integers
    return total * number // parts, total * (number + 1) // parts  # type: ignore[return-value]


@_builtin(lambda array: types.int64)
def address_of(array: Pointer) -> Vec:
    return Vec(array.builder, array.builder.ptrtoint(array.value, ir.IntType(64)), INT64)


@_builtin(lambda address: types.int64)
def peek(address: Vec) -> Vec:
    """The int64 at a raw address."""
    return Pointer.at(address, INT64).load()


@_builtin(lambda address, value: types.none)
def poke(address: Vec, value: Vec) -> None:
    Pointer.at(address, INT64).store(value)


@_builtin(lambda address, *arguments: types.int64)
def call(address: Vec, *arguments: Vec) -> Vec:
    """Calls the `Code` at `address`."""
    word, builder = ir.IntType(64), address.builder
    signature = ir.FunctionType(word, [word] * len(arguments))
    function = builder.inttoptr(address.value, signature.as_pointer())
    return Vec(builder, builder.call(function, [item.to(INT64).value for item in arguments]), INT64)


@intrinsic
def clock(typing: Any) -> Any:
    """The processor's tick count."""

    def write(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return simd.intrinsic(builder, "llvm.readcyclecounter", ir.IntType(64))

    return types.int64(), write
