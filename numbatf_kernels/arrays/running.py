"""Playing a kernel's routine on NumPy arrays."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numbatf_kernels import memory, threads
from numbatf_kernels.codegen.scalars import is_half
from numbatf_kernels.codegen.simd import BYTE, FLOAT32, INT32, INT64
from numbatf_kernels.player import Program
from numbatf_kernels.tape import Tape

Shape = tuple[int, ...]


def run(
    routine: Callable[..., None], inputs: Sequence[np.ndarray], shape: Shape, *options: Hashable
) -> np.ndarray:
    """Plays `routine(tape, *inputs, out, *options)`, where out has the first input's dtype."""
    return call(routine, inputs, [(shape, inputs[0].dtype)], *options)[0]


def call(
    routine: Callable[..., None],
    inputs: Sequence[np.ndarray],
    results: Sequence[tuple[Shape, np.dtype]],
    *options: Hashable,
    thread_limit: int | None = None,
    device: Any = None,
) -> list[np.ndarray]:
    """The (shape, dtype) `results` of `routine(tape, *inputs, *results, *options)`.

    The inputs are C-ordered and aligned. The routine is not called if every result is empty.
    A `device` is a GPU to run it on.
    """
    outputs = [np.empty(shape, dtype) for shape, dtype in results]
    if any(out.size for out in outputs):
        arrays = (*inputs, *outputs)
        kinds = len(inputs), *[(array.shape, array.dtype) for array in arrays]
        program = _program(routine, kinds, options, thread_limit, threads.generation, device)
        program.play((memory.aligned_empty((program.arena_size,), BYTE), *arrays))
    return outputs


@functools.lru_cache(maxsize=128)
def _program(
    routine: Callable[..., None],
    kinds: Any,
    options: Any,
    limit: int | None,
    generation: int,
    device: Any,
) -> Program:
    if limit is not None and limit < 1:
        raise ValueError(f"thread_limit must be positive, not {limit}")
    tape = Tape(limit)
    if device is not None:
        from numbatf_kernels.cuda.routines import new_tape

        tape = new_tape(device, limit)
    given, spans = kinds[0], [tape.expose(tape.scratch(*kind)) for kind in kinds[1:]]
    tape.apply(routine, spans[:given], spans[given:], options)
    return tape.finish()


def plain(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The array as a kernel needs it: of this dtype, C-ordered and aligned."""
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def numbers(array: np.ndarray, kinds: str, what: str) -> np.ndarray:
    """A `plain` array of one of NumPy's `kinds` of dtype, with 16-bit floats as float32."""
    dtype = array.dtype
    if dtype.kind != "f" and dtype.name == "bfloat16":
        dtype = FLOAT32
    if dtype.kind not in kinds or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise TypeError(f"{what} cannot be of type {array.dtype}")
    return plain(array, FLOAT32 if is_half(dtype) else dtype.newbyteorder("="))


def integers(values: ArrayLike, what: str) -> np.ndarray:
    """A `plain` array of int32 or int64."""
    array = np.asarray(values)
    if array.size and (array.dtype.kind not in "iu" or not np.can_cast(array.dtype, INT64)):
        raise TypeError(f"{what} must be integers that fit int64, not {array.dtype}")
    return plain(array, INT32 if array.dtype == INT32 else INT64)
