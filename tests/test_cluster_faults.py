"""A parameter server and two workers as processes, which are killed and started again."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import numbatf as tf

pytest.importorskip("grpc")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a port is held in Linux's way")
ROOT = Path(__file__).parent.parent


class Tasks(dict):
    def __init__(self, address, folder):
        self.address, self.folder = address, folder

    def start(self, *roles):
        for role in roles:
            self[role] = subprocess.Popen(
                [sys.executable, ROOT / "tests/programs/task.py", self.address, self.folder, role],
                env={**os.environ, "PYTHONPATH": str(ROOT), "NUMBA_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        return self.replies(roles)

    def replies(self, roles):
        return [json.loads(self[role].stdout.readline()) for role in roles]

    def train(self, steps, *roles):
        for role in roles:
            print(steps, file=self[role].stdin, flush=True)
        return self.replies(roles)

    def kill(self, *roles):
        for role in roles:
            with self.pop(role) as process:
                process.kill()


@pytest.fixture
def tasks(tmp_path):
    # A socket that does not listen keeps the port ours, and the server may still bind it.
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        found = Tasks(f"127.0.0.1:{holder.getsockname()[1]}", tmp_path)
        watchdog = threading.Timer(600, lambda: [each.kill() for each in found.values()])
        watchdog.start()
        yield found
        watchdog.cancel()
        found.kill(*found)


def test_no_update_is_lost_and_each_role_can_be_restarted(tasks):
    def stands_at(step, role):
        (report,) = tasks.train(0, role)
        assert (report["step"], report["tallies"]) == (step, [step])
        return report["accuracy"]

    tasks.start("1", "0", "ps")
    tasks.train(100, "0", "1")
    assert stands_at(200, "0") > 0.8

    tasks.kill("1")
    tasks.train(5, "0")
    tasks.start("1")
    tasks.train(5, "1")
    stands_at(210, "0")

    # A chief that ends in order saves a checkpoint, and one that is killed does not.
    tasks["0"].stdin.close()
    assert tasks["0"].wait() == 0
    tasks.kill("0")
    tasks.start("0")
    tasks.train(5, "0")
    tasks.kill("0")
    tasks.train(5, "1")
    stands_at(220, "1")
    tasks.start("0")
    stands_at(210, "1")

    tasks.train(5, "1")
    tasks.kill("ps")
    tasks.start("ps")
    tasks.train(5, "1", "0")
    assert stands_at(220, "1") > 0.8


@pytest.mark.parametrize("how", ["SIGKILL", "SIGSTOP"])
def test_a_wait_on_a_dead_task_ends(tasks, monkeypatch, how):
    tasks.start("ps")
    with tf.device("/job:ps"):
        queue = tf.FIFOQueue(1, tf.int32, shared_name="never_filled")
    monkeypatch.setenv("NUMBATF_CLUSTER_TIMEOUT", "2")
    # On a busy machine so short a timeout may end the wait sooner, but in the same way.
    with tf.Session(f"grpc://{tasks.address}") as session:  # noqa: SIM117
        with pytest.raises(tf.errors.UnavailableError, match=tasks.address):
            session.run(queue.size())
            tasks["ps"].send_signal(getattr(signal, how))
            session.run(queue.dequeue())
    with pytest.raises(tf.errors.UnavailableError):
        monkeypatch.setenv("NUMBATF_CLUSTER_TIMEOUT", "0.2")
        tf.Session(f"grpc://{tasks.address}").run(queue.size())
