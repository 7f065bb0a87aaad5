"""A library in a process of its own, which is suspended whenever it has no request to answer."""

import contextlib
import json
import select
import signal
import subprocess
import tempfile
import time
from typing import Any, Self

from benchmarks.peers import LIBRARIES, ROOT


class CannotRun(Exception):
    """The library raised an error, crashed or hung."""


class Worker:
    """Calls the methods of a `benchmarks.worker.Bench`. It starts anew after a crash."""

    def __init__(self, library: str, patience: float = 600, **variables: str) -> None:
        self.library, self._patience, self._variables = library, patience, variables
        self._process: Any = None

    def ask(self, method: str, *arguments: Any) -> Any:
        """One call."""
        self.send(method, *arguments)
        return self.receive()

    def send(self, method: str, *arguments: Any) -> None:
        """Starts a call, which `receive` ends."""
        if self._process is None:
            self._start()
        self._deadline = time.monotonic() + self._patience
        self._process.send_signal(signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):  # `receive` tells of a crash
            self._process.stdin.write(json.dumps([method, *arguments]).encode() + b"\n")

    def receive(self) -> Any:
        """The result of the call that `send` started."""
        left = max(self._deadline - time.monotonic(), 0)
        if not select.select([self._process.stdout], [], [], left)[0]:
            self.close()
            raise CannotRun(f"it took over {self._patience:g} s; --patience allows more")
        line = self._process.stdout.readline()
        if not line:
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
            self.close()
            raise CannotRun(": ".join(["its process crashed", *last_words]))
        # Thread pools spin for a while after their work, which would slow the next library.
        self._process.send_signal(signal.SIGSTOP)
        reply = json.loads(line)
        if "error" in reply:
            raise CannotRun(reply["error"])
        return reply["value"]

    def close(self) -> None:
        """Ends the process."""
        if self._process is not None:
            with self._process, self._log:
                self._process.kill()
            self._process = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> None:
        library = LIBRARIES[self.library]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [library.python, "-m", "benchmarks.worker", self.library],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=ROOT,
            env={**library.environ(), **self._variables},
            # If this process dies, the system hangs up on a suspended group that it leaves behind.
            process_group=0,
        )
