"""Random numbers from Philox 4x32-10 (Salmon et al., 2011), in TensorFlow's order.

Each group of outputs has its own counter, so no value depends on how the work is shared out.
One lane of a vector works on one group.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf_kernels.codegen import jit, native, simd, target, vmath
from numbatf_kernels.codegen.builder import Function, Variable, Words, either, loop, repeat, share
from numbatf_kernels.codegen.simd import FLOAT32, FLOAT64, INT32, UINT32, UINT64, Vec
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape, Word

COUNTERS_PER_OUTPUT = 256
"""How far a generator moves on for each value that it is asked for."""

_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_CYCLES = {"bits": 2, "uniform": 2, "normal": 6, "truncated_normal": 14}


def fill(tape: Tape, state: Span, out: Span, distribution: str) -> None:
    """`state` is three uint64: the key, and the high and low halves of the counter."""
    parts = tape.parts_for(out.size * _CYCLES[distribution], out.size // 256)
    words: list[Word] = [state.at(), out.at(), out.size]
    tape.run(_fill_code(distribution, out.dtype), words, f"{distribution} {out.shape}", parts)


@native.generated
def _fill_code(distribution: str, dtype: np.dtype) -> Function:
    function = Function(distribution, 3)
    table, part, parts = function.arguments
    words = Words(table)
    state, out, size = words.pointer(UINT64), words.pointer(dtype), words.integer()
    start = [state[0], state[1], state[2]]
    lanes, group = target.lanes(4), 16 // dtype.itemsize
    batch = lanes * group
    with loop(*share((size + batch - 1) / batch, part, parts)) as turn:
        numbers = (simd.lane_numbers(function.builder, lanes) + turn * lanes).to(UINT64)
        values = draw_group(start, numbers, distribution, dtype)
        while len(values) > 1:
            half, width = len(values) // 2, values[0].lanes
            picks = [lane + side for lane in range(width) for side in (0, width)]
            values = [a.shuffle(picks, b) for a, b in zip(values, values[half:], strict=False)]
        left = size - turn * batch
        for full in either(left >= batch):
            (out + turn * batch).store(values[0], None if full else simd.first_lanes(left, batch))
    return function


def draw_group(state: Sequence[Vec], number: Vec, distribution: str, dtype: np.dtype) -> list[Vec]:
    """The 16 bytes of outputs that make up the group with this uint64 number."""
    key, high, low = state
    if distribution == "truncated_normal":
        spacing = 16 // dtype.itemsize * COUNTERS_PER_OUTPUT // 4
        return _truncated(key, high, number * spacing + low, dtype)
    return _draw(_philox(key, high, number + low), distribution, dtype)


def _philox(key: Vec, high: Vec, low: Vec) -> list[Vec]:
    """The four uint32 words for each lane's counter."""
    # Words stay in 64-bit lanes, as the multiplier takes and gives them.
    mask = 0xFFFFFFFF
    high = low.like(high)
    words = [low, low >> 32, high, high >> 32]
    keys = [key, key >> 32]
    for _ in range(10):
        first, second = (words[0] & mask) * _MULTIPLIERS[0], (words[2] & mask) * _MULTIPLIERS[1]
        words = [second >> 32 ^ words[1] ^ keys[0], second, first >> 32 ^ words[3] ^ keys[1], first]
        keys = [half + step for half, step in zip(keys, _KEY_STEPS, strict=True)]
    return [word.to(UINT32) for word in words]


def _draw(words: Sequence[Vec], distribution: str, dtype: np.dtype) -> list[Vec]:
    if dtype.itemsize == 8:
        pairs = [(words[at].to(UINT64), words[at + 1].to(UINT64)) for at in (0, 2)]
        if distribution == "bits":
            return [(first | second << 32).view(dtype) for first, second in pairs]
        fractions = [(first & 0xFFFFF) << 32 | second for first, second in pairs]
        uniform = [(bits | 1023 << 52).view(FLOAT64) - 1 for bits in fractions]
    elif distribution == "bits":
        return [word.view(dtype) for word in words]
    else:
        uniform = [(word & 0x7FFFFF | 127 << 23).view(FLOAT32) - 1 for word in words]
    if distribution == "uniform":
        return uniform
    normal = []
    for first, second in zip(uniform[::2], uniform[1::2], strict=True):
        radius = (vmath.log(first.max(1e-7)) * -2).call("sqrt")
        angle = (second.to(FLOAT64) * (2 * math.pi)).to(dtype)
        normal += [vmath.sin(angle) * radius, vmath.cos(angle) * radius]
    return normal


def _truncated(key: Vec, high: Vec, low: Vec, dtype: np.dtype) -> list[Vec]:
    """Each lane draws until it has a group of normal values within two standard deviations."""
    builder, group = low.builder, 16 // dtype.itemsize
    values = [Variable(simd.constant(builder, 0, dtype, low.lanes)) for _ in range(group)]
    found, counter = Variable(simd.constant(builder, 0, INT32, low.lanes)), Variable(low)
    with repeat(builder) as go_on:
        for candidate in _draw(_philox(key, high, counter.get()), "normal", dtype):
            good = abs(candidate) < 2
            for place, value in enumerate(values):
                value.set((good & found.get().eq(place)).select(candidate, value.get()))
            found.set(found.get() + good.to(INT32))
        counter.set(counter.get() + 1)
        go_on((found.get() < group).any())
    return [value.get() for value in values]


@jit.helper
def words_at(state: Any, skipped: int) -> tuple[Any, Any, Any, Any]:
    """For kernels that draw one value at a time: the four words of one counter."""
    low, high, key = np.int64(state[2]) + skipped, np.int64(state[1]), np.int64(state[0])
    a, b, c, d = low, low >> 32, high, high >> 32
    keys, mask = (key, key >> 32), 0xFFFFFFFF
    for _ in range(10):
        first, second = (a & mask) * _MULTIPLIERS[0], (c & mask) * _MULTIPLIERS[1]
        a, b, c, d = second >> 32 ^ b ^ keys[0], second, first >> 32 ^ d ^ keys[1], first
        keys = keys[0] + _KEY_STEPS[0], keys[1] + _KEY_STEPS[1]
    return a & mask, b & mask, c & mask, d & mask


@jit.helper
def fraction(first: int, second: int) -> float:
    """A float64 in [0, 1) from two words."""
    return ((first & 0xFFFFF) << 32 | second) * 2.0**-52
