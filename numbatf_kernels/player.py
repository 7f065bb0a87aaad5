"""Plays a finished tape from compiled code, without the GIL."""

import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from numbatf_kernels import debug, memory, threads
from numbatf_kernels.codegen import gate, jit, native
from numbatf_kernels.codegen.intrinsics import call, peek, poke
from numbatf_kernels.team import PARTS, STOP, play_step, team

# Compiled code takes the arrays' addresses straight from the tuple that holds them, which costs
# nothing, where asking NumPy costs a microsecond each.
_FIRST_ITEM = tuple.__basicsize__


@jit.kernel()
def _play(
    steps: np.ndarray,
    ticks: np.ndarray,
    words: np.ndarray,
    patches: np.ndarray,
    team_words: int,
    start: int,
    team_code: int,
    team_size: int,
    board_start: int,
    first_item: int,
    data_pointer: int,
    arrays: int,
) -> int:
    table = peek(peek(arrays + first_item) + data_pointer)
    for at in range(words.shape[0]):
        poke(table + 8 * at, words[at])
    for patch in range(patches.shape[0]):
        at, slot = patches[patch, 0], patches[patch, 1]
        base = peek(peek(arrays + first_item + 8 * slot) + data_pointer)
        poke(table + 8 * at, words[at] + base)
    now, board = start, table + board_start
    while 0 <= now < steps.shape[0]:
        if steps[now, PARTS] > 1:
            poke(board, now)
            call(team_code, team_words, table, board, team_size)
            now = peek(board)
        else:
            now = play_step(steps, ticks, table, board, now)
    return STOP if now >= 0 else -1 - now


class Program:
    """A finished tape. Any number of threads may play it at once, each with its own arena."""

    def __init__(
        self,
        steps: np.ndarray,
        words: np.ndarray,
        patches: np.ndarray,
        board_start: int,
        arena_size: int,
        titles: list[str],
        parallel: list[bool],
        pauses: frozenset[int],
        keep: Any,
    ) -> None:
        self.arena_size, self.titles, self.parallel = arena_size, titles, parallel
        self.pauses = pauses
        """The steps at which a play may stop only to be resumed."""
        self._tables = steps, np.zeros(0, np.int64), words, patches
        kinds, size = tuple(map(jit.describe, self._tables)), int(steps[:, PARTS].max(initial=1))
        team_code = team.code((*kinds[:2], int, int, int), True, 3).address if size > 1 else 0
        self._constants = team_code, size, board_start, _FIRST_ITEM, gate.DATA_POINTER
        self._header = self._header_with(self._tables[1])
        self._code, self._keep = _play.code((*kinds, *[int] * 8), False, 1), keep
        self._entry = gate.bound(self._code, self._header)
        if debug.level < debug.TIMES and not (any(parallel) and threads.exclusive):
            self.play = self._entry  # type: ignore[method-assign, assignment]

    def for_addresses(self) -> tuple[native.Code, np.ndarray]:
        """`code(header, table)` plays it. The table points to cells with the arrays' addresses."""
        header = self._header_with(self._tables[1])
        header[-2:] = 0
        return self._code, header

    def _header_with(self, ticks: np.ndarray, start: int = 0) -> np.ndarray:
        """The arguments of `_play`, which start with the team's and so hold their own address."""
        tables = self._tables[0], ticks, *self._tables[2:]
        words = [word for table in tables for word in (memory.address(table), *table.shape)]
        header = np.array([*words, 0, start, *self._constants], np.int64)
        header[len(words)] = memory.address(header)
        return header

    def play(self, arrays: tuple[np.ndarray, ...]) -> int:
        """Runs the steps on the arena and then the exposed arrays, all C-ordered and aligned.

        Returns the index of the step that ended the play, or STOP if it ran to its end.
        """
        if debug.level < debug.TIMES:
            with self._turn():
                return self._entry(arrays)
        outcome, nanos = self.time(arrays)
        debug.show_times(nanos.tolist(), self._rows())
        return outcome

    def resume(self, arrays: tuple[np.ndarray, ...], paused: int, ticks: Any = None) -> int:
        """Goes on with a play that stopped at one of the `pauses`."""
        header = self._header_with(self._tables[1] if ticks is None else ticks, paused + 1)
        with self._turn():
            return gate.bound(self._code, header)(arrays)

    def time(self, arrays: tuple[np.ndarray, ...]) -> tuple[int, np.ndarray]:
        """As `play`, and gives each step's nanoseconds too."""
        ticks = np.zeros(len(self.titles), np.int64)
        began = time.perf_counter_ns()
        outcome = self.resume(arrays, -1, ticks)
        while outcome in self.pauses:
            outcome = self.resume(arrays, outcome, ticks)
        total = time.perf_counter_ns() - began
        return outcome, (ticks * (total / max(ticks.sum(), 1))).astype(np.int64)

    def _turn(self) -> AbstractContextManager[Any]:
        return (threads.exclusive if any(self.parallel) else None) or nullcontext()

    def _rows(self) -> list[str]:
        marks = ["||" if parallel else "  " for parallel in self.parallel]
        return [f"{at:4} {marks[at]} {title}" for at, title in enumerate(self.titles)]

    def __str__(self) -> str:
        head = f"{len(self.titles)} steps, arena of {self.arena_size:,} bytes"
        return "\n".join([head, *self._rows()])
