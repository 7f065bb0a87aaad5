"""Plays a serial program on one block of rows after another, each thread on blocks of its own."""

from collections.abc import Sequence
from typing import NamedTuple

from numbatf_kernels.codegen import native
from numbatf_kernels.codegen.builder import Function, Words, loop, share
from numbatf_kernels.codegen.intrinsics import call
from numbatf_kernels.codegen.simd import BYTE, INT64, Pointer
from numbatf_kernels.codegen.target import CACHE_LINE
from numbatf_kernels.memory import Address, round_up
from numbatf_kernels.player import Program
from numbatf_kernels.tape import Tape, Word


class Window(NamedTuple):
    """Where one of a program's exposed arrays is, and how many bytes on for each block and part."""

    start: Address
    block_step: int = 0
    part_step: int = 0


def sweep(tape: Tape, program: Program, windows: Sequence[Window], blocks: int, parts: int) -> None:
    slots = len(windows) + 1
    head = round_up(16 * slots, CACHE_LINE)
    room = round_up(head + program.arena_size, CACHE_LINE)
    work = tape.scratch((parts, room), BYTE)
    code, header = program.for_addresses()
    words: list[Word] = [code, tape.fixed(header).at(), blocks, slots, work.at(), room]
    words += [word for window in (Window(work.at(head), 0, room), *windows) for word in window]
    tape.run(_sweep_code(), words, f"sweep of {blocks} blocks, {len(program.titles)} steps", parts)
    tape.kept.append(program)


@native.generated
def _sweep_code() -> Function:
    function = Function("sweep", 3)
    table, part, parts = function.arguments
    play, header, blocks, slots, work, room = Words(table).integers(6)
    own, windows = work + part * room, Pointer.at(table, INT64) + 6
    with loop(*share(blocks, part, parts)) as block:
        with loop(0, slots) as slot:
            start, block_step, part_step = (windows[slot * 3 + at] for at in range(3))
            cell = own + (slots + slot) * 8
            Pointer.at(cell, INT64).store(start + block * block_step + part * part_step)
            (Pointer.at(own, INT64) + slot).store(cell)
        call(play, header, own)
    return function
