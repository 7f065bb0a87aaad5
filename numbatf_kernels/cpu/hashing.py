"""64-bit hashes of byte strings that lie end to end. A string stops where `ends` says."""

import numpy as np
from numba import uint64

from numbatf_kernels.codegen import jit
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape

MURMUR_MULTIPLIER = np.uint64(0xC6A4A7935BD1E995)
_SIP_START = tuple(np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8").astype(np.uint64))

State = tuple[int, int, int, int]


@jit.helper
def _word(data: np.ndarray, start: int, count: int) -> int:
    """The little-endian number in `count` bytes."""
    word = uint64(0)
    for at in range(count):
        word |= uint64(data[uint64(start + at)]) << uint64(8 * at)
    return word


@jit.kernel()
def _murmur(seed: np.ndarray, data: np.ndarray, ends: np.ndarray, out: np.ndarray) -> None:
    start, shift = 0, uint64(47)
    for number in range(len(ends)):
        stop = ends[number]
        tail, state = (stop - start) % 8, seed[0] ^ uint64(stop - start) * MURMUR_MULTIPLIER
        for at in range(start, stop - tail, 8):
            word = _word(data, at, 8) * MURMUR_MULTIPLIER
            state = (state ^ (word ^ word >> shift) * MURMUR_MULTIPLIER) * MURMUR_MULTIPLIER
        if tail:
            state = (state ^ _word(data, stop - tail, tail)) * MURMUR_MULTIPLIER
        state = (state ^ state >> shift) * MURMUR_MULTIPLIER
        out[number], start = state ^ state >> shift, stop


def murmur(tape: Tape, seed: Span, data: Span, ends: Span, out: Span) -> None:
    """MurmurHash64A (Appleby, 2008). `seed` is one uint64."""
    tape.call(_murmur, seed, data, ends, out)


@jit.helper
def _rotated(word: int, bits: int) -> int:
    return word << uint64(bits) | word >> uint64(64 - bits)


@jit.helper
def _sip_rounds(state: State, word: int, rounds: int) -> State:
    a, b, c, d = state
    d ^= word
    for _ in range(rounds):
        a, c = a + b, c + d
        a, b, d = _rotated(a, 32), _rotated(b, 13) ^ a, _rotated(d, 16) ^ c
        a, c = a + d, c + b
        b, c, d = _rotated(b, 17) ^ c, _rotated(c, 32), _rotated(d, 21) ^ a
    return a ^ word, b, c, d


@jit.kernel()
def _sip(key: np.ndarray, data: np.ndarray, ends: np.ndarray, out: np.ndarray) -> None:
    start = 0
    for number in range(len(ends)):
        stop, (a, b, c, d) = ends[number], _SIP_START
        tail, state = (stop - start) % 8, (a ^ key[0], b ^ key[1], c ^ key[0], d ^ key[1])
        for at in range(start, stop - tail, 8):
            state = _sip_rounds(state, _word(data, at, 8), 2)
        last = _word(data, stop - tail, tail) | uint64(stop - start) << uint64(56)
        a, b, c, d = _sip_rounds(state, last, 2)
        a, b, c, d = _sip_rounds((a, b, c ^ uint64(0xFF), d), uint64(0), 4)
        out[number], start = a ^ b ^ c ^ d, stop


def sip(tape: Tape, key: Span, data: Span, ends: Span, out: Span) -> None:
    """SipHash-2-4 (Aumasson and Bernstein, 2012). `key` is two uint64."""
    tape.call(_sip, key, data, ends, out)
