"""Plays a stage on a GPU, where its variables stay from run to run.

A variable keeps its array on the host. That goes out of date when a GPU writes the variable, and
is brought up to date only when the host next needs it.
"""

import contextlib
from collections.abc import Collection, Iterator

import numpy as np

from numbatf.compiler.state import Cell, Resources
from numbatf.graph import errors
from numbatf.runtime.waiting import Waits
from numbatf_kernels.cuda.device import Device, DeviceError, Memory
from numbatf_kernels.cuda.routines import new_tape
from numbatf_kernels.memory import Span


@contextlib.contextmanager
def turn(device: Device) -> Iterator[None]:
    """The device's turn, in which a failure of its driver is one of TensorFlow's errors."""
    try:
        with device.turn():
            yield
    except DeviceError as error:
        raise errors.InternalError(None, None, f"{device.name}: {error}") from None


class Mirror:
    """A variable's twin on one GPU. Unless it is its cell's `ahead`, it holds `version`."""

    def __init__(self, device: Device, array: np.ndarray) -> None:
        self.device, self.array, self.version = device, array, -1
        self.memory = device.allocate(array.nbytes)

    def send_home(self, cell: Cell) -> None:
        with turn(self.device):
            if cell.ahead is self:
                self.device.download(self.array, self.memory.address)
                self.version, cell.ahead = cell.version, None


class Offload:
    """Stands for a stage's tape while that is written, and then for its program."""

    arena_size = 0  # on the host
    pauses: frozenset[int] = frozenset()

    def __init__(self, device: Device, thread_limit: int, waits: Waits) -> None:
        self.device, self.tape, self._waits = device, new_tape(device, thread_limit), waits
        self._mirrors: dict[Cell, Mirror] = {}

    def home(self, cell: Cell, array: np.ndarray) -> Span:
        """A variable gets its twin only if a step names it."""

        def twin() -> Memory:
            mirror = cell.mirrors.get(self.device)
            if mirror is None or mirror.array is not array:
                mirror = cell.mirrors[self.device] = Mirror(self.device, array)
            self._mirrors[cell] = mirror
            return mirror.memory

        return self.tape.resident(array, twin)

    def finish(self, written: Collection[Cell]) -> "Offload":
        with turn(self.device):
            self._program = self.tape.finish()
        self._written = [(cell, self._mirrors[cell]) for cell in written if cell in self._mirrors]
        self.titles, self._program.watch = self._program.titles, self._waits.check
        return self

    def play(self, arrays: tuple[np.ndarray, ...]) -> int:
        with self._variables():
            return self._program.play(arrays)

    def time(self, arrays: tuple[np.ndarray, ...]) -> tuple[int, np.ndarray]:
        with self._variables():
            return self._program.time(arrays)

    @contextlib.contextmanager
    def _variables(self) -> Iterator[None]:
        # Before this device's turn, so that two devices never wait for each other.
        for cell, mirror in self._mirrors.items():
            if cell.ahead is not mirror:
                cell.settle()
        with turn(self.device):
            for cell, mirror in self._mirrors.items():
                if cell.ahead is not mirror and mirror.version != (version := cell.version):
                    self.device.upload(mirror.memory.address, mirror.array)
                    mirror.version = version
            for cell, mirror in self._written:
                if cell.ahead is not mirror and cell.array is mirror.array:
                    cell.ahead = mirror
                    Resources.epoch += 1  # which makes the CPU's stages look at their variables
            yield

    def __str__(self) -> str:
        return str(self._program)
