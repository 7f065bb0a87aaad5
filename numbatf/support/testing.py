"""What tests ask of their surroundings, and their tools besides TestCase."""

import atexit
import functools
import os
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from typing import Any
from unittest import mock

from absl.testing import absltest

from numbatf.formats import messages
from numbatf.runtime.settings import Settings
from numbatf.support import logs


def main(argv: list[str] | None = None) -> None:
    """Runs the tests of the program's own module, and exits."""
    absltest.main(argv=sys.argv if argv is None else argv)


@functools.cache
def get_temp_dir() -> str:
    """A folder for tests' files, which is removed when the process ends."""
    folder = tempfile.mkdtemp(prefix="numbatf-test-", dir=os.environ.get("TEST_TMPDIR"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def test_src_dir_path(relative_path: str) -> str:
    """The path of a file in TensorFlow's source tree, under Bazel's TEST_SRCDIR."""
    return os.path.join(os.environ["TEST_SRCDIR"], "org_tensorflow/tensorflow", relative_path)


def gpu_device_name() -> str:
    """The name of the first GPU that a Session can use, or "" if there is none."""
    return "/device:GPU:0" if Settings().gpus() else ""


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """Whether a Session can use a GPU, perhaps of at least a (major, minor) capability."""
    least = tuple(min_cuda_compute_capability or ())
    return any(gpu.capability >= least for gpu in Settings().gpus())


def is_built_with_cuda() -> bool:
    """Whether ops can run on CUDA. Nothing is built ahead, so that is whether a GPU is at hand."""
    return is_gpu_available()


def is_built_with_rocm() -> bool:
    """False: there is no ROCm back end."""
    return False


def assert_equal_graph_def(
    actual: Any, expected: Any, checkpoint_v2: bool = False, hash_table_shared_name: bool = False
) -> None:
    """Raises AssertionError unless two GraphDefs have the same nodes, in any order.

    The last two arguments overlook names that TensorFlow draws at random. numbatf draws none.
    """

    def nodes(graph_def: Any) -> dict[str, Any]:
        if not isinstance(graph_def, messages.GraphDef):
            raise TypeError(f"Expected a GraphDef, not a {type(graph_def).__name__}")
        found = {}
        for node in graph_def.node:
            controls = {name for name in node.input if name.startswith("^")}
            inputs = [name for name in node.input if name not in controls]
            found[node.name] = node.op, node.device, inputs, controls, dict(node.attr)
        return found

    first, second = nodes(actual), nodes(expected)
    for name in sorted({*first, *second}):
        if first.get(name) != second.get(name):
            raise AssertionError(f"Node {name!r} is {first.get(name)}, not {second.get(name)}")


class StubOutForTesting:
    """Replaces attributes until `CleanUp` is called, or its `with` block ends."""

    def __init__(self) -> None:
        self._patches = ExitStack()

    def Set(self, parent: Any, child_name: str, new_child: Any) -> None:
        self._patches.enter_context(mock.patch.object(parent, child_name, new_child))

    def CleanUp(self) -> None:
        self._patches.close()

    SmartSet, UnsetAll, SmartUnsetAll = Set, CleanUp, CleanUp

    def __enter__(self) -> "StubOutForTesting":
        return self

    def __exit__(self, *exception: object) -> None:
        self.CleanUp()


def benchmark_config() -> Any:
    """The ConfigProto for benchmarks, which is the default one."""
    return messages.ConfigProto()


class Benchmark:
    """A base class for timing ops."""

    def report_benchmark(
        self,
        iters: int | None = None,
        cpu_time: float | None = None,
        wall_time: float | None = None,
        throughput: float | None = None,
        extras: dict[str, Any] | None = None,
        name: str | None = None,
        metrics: Any = None,
    ) -> None:
        """Logs the figures that are given."""
        given = {key: item for key, item in locals().items() if key != "self" and item is not None}
        logs.info("Benchmark %s: %s", type(self).__name__, given)

    def run_op_benchmark(
        self,
        sess: Any,
        op_or_tensor: Any,
        feed_dict: Any = None,
        burn_iters: int = 2,
        min_iters: int = 10,
        *,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
        mbs: float = 0,
    ) -> dict[str, Any]:
        """Reports and returns the median time of a run. `mbs` is the megabytes that one handles."""
        times = []
        for _ in range(burn_iters + min_iters):
            start = time.perf_counter()
            sess.run(op_or_tensor, feed_dict)
            times.append(time.perf_counter() - start)
        median = statistics.median(times[burn_iters:])
        figures: dict[str, Any] = {"iters": min_iters, "wall_time": median, "name": name}
        figures.update(extras=extras or {}, throughput=mbs / median)
        self.report_benchmark(**figures)
        return figures
