"""Times training in several processes on this machine. docs/distributed.md has the commands."""

import argparse
import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks import peers

_ENVIRONMENT = {
    **{key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")},
    "PYTHONPATH": str(peers.ROOT),
    "NUMBA_NUM_THREADS": "1",
    "NUMBATF_DEVICE": "cpu",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "UCX_TLS": "self,sm",
}
_STEPS = 25


def _one_rank() -> None:
    """Prints the least time of a step of the CNN, at 100 images a rank."""
    import numbatf as tf
    from numbatf import horovod as hvd
    from numbatf.examples import mnist, mnist_files

    hvd.init()
    digits, _ = mnist_files.load(mnist_files.SAMPLE)
    images, labels = tf.placeholder(tf.uint8, [None, 28, 28]), tf.placeholder(tf.int64, [None])
    logits = mnist.logits_of("cnn", images, tf.constant(0.5))
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    train = hvd.DistributedOptimizer(tf.train.AdamOptimizer()).minimize(loss)
    random, times = np.random.default_rng(hvd.rank()), []
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(hvd.broadcast_global_variables(0))
        for _ in range(4):
            start = time.perf_counter()
            for rows in random.integers(len(digits.labels), size=(_STEPS, 100)):
                session.run(train, {images: digits.images[rows], labels: digits.labels[rows]})
            times.append((time.perf_counter() - start) / _STEPS)
    if not hvd.rank():
        print(min(times), sum(4 * v.shape.num_elements() for v in tf.trainable_variables()))


def _ranks() -> None:
    mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
    rates = []
    for count in 1, 2:
        command = [mpiexec, "-n", str(count), sys.executable, "-m", "benchmarks.scaling", "rank"]
        seconds, size = subprocess.check_output(command, env=_ENVIRONMENT, timeout=600).split()
        rates.append(100 * count / float(seconds))
        print(
            f"{count} of 1 thread: {1000 * float(seconds):.2f} ms a step, {rates[-1]:,.0f} images/s"
        )
    print(
        f"two ranks are {rates[1] / rates[0]:.2f} times as fast; gradients are {int(size):,} bytes"
    )


def _steps_a_second(python: Path | str, library: str, hidden: int) -> float:
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        first, *others = (f"127.0.0.1:{probe.getsockname()[1]}" for probe in probes)
    with contextlib.ExitStack() as stack:
        tasks = []
        for role in ("ps", 0), ("worker", 0), ("worker", 1):
            arguments = json.dumps([library, {"ps": [first], "worker": others}, *role, hidden, 4])
            script = peers.ROOT / "benchmarks/workloads/_parameter_server.py"
            command = [
                python,
                "-c",
                f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')",
                arguments,
            ]
            pipes = {
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.DEVNULL,
            }
            tasks.append(subprocess.Popen(command, env=_ENVIRONMENT, text=True, **pipes))
            stack.enter_context(tasks[-1])
            stack.callback(tasks[-1].kill)
        if not all(task.stdout.readline() for task in tasks[1:]):
            sys.exit(f"error: a worker of {library} failed to start under {python}")
        for task in tasks[1:]:
            print(file=task.stdin, flush=True)
        return sum(float(task.stdout.readline()) for task in tasks[1:])


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("layout", choices=("ranks", "servers", "rank"))
    parser.add_argument("--tensorflow", metavar="PYTHON", help="a Python with TensorFlow 1.15")
    parser.add_argument("--hidden", type=int, default=100, help="the hidden units, for servers")
    options = parser.parse_args()
    if options.layout != "servers":
        return _ranks() if options.layout == "ranks" else _one_rank()
    for python, library in (sys.executable, "numbatf"), (options.tensorflow, "tensorflow"):
        if python:
            print(f"{library}: {_steps_a_second(python, library, options.hidden):,.0f} steps/s")


if __name__ == "__main__":
    main()
