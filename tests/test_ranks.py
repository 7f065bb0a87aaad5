"""Horovod's interface and MultiWorkerMirroredStrategy, under mpiexec."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import numbatf as tf

ROOT = Path(__file__).parent.parent
PROGRAM = "-m", "numbatf", "run", ROOT / "tests/programs/ranks.py"


def mpiexec(*arguments):
    pytest.importorskip("mpi4py")
    beside = Path(sys.executable).with_name("mpiexec")
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_NUM_THREADS"}
    # UCX would otherwise open ports on the network interfaces.
    environment |= {"PYTHONPATH": str(ROOT), "MPIEXEC_TIMEOUT": "500", "UCX_TLS": "self,sm"}
    command = [beside if beside.exists() else "mpiexec", "-n", "2", sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("arguments", [["all"], ["graphs", "apart"]], ids=" ".join)
def test_two_ranks_match_one_process_on_the_joined_batch(arguments):
    result = mpiexec(*PROGRAM, *arguments)
    assert result.returncode == 0 and result.stdout.count("passed") == 2, result.stderr[-3000:]


@pytest.mark.parametrize(
    ("check", "text"), [("leaving", "Another rank has ended"), ("sizes", "of different sizes")]
)
def test_ranks_that_disagree_end_the_job(check, text, tmp_path):
    # The launcher may drop what a rank wrote just before it aborted, so that goes to a file.
    log = tmp_path / "errors"
    script = f"import os, runpy; os.dup2(os.open({str(log)!r}, os.O_WRONLY | os.O_APPEND), 2); "
    log.touch()
    script += "runpy.run_module('numbatf', run_name='__main__')"
    assert mpiexec("-c", script, *PROGRAM[2:], check).returncode
    assert text in log.read_text()


def test_the_mnist_example_runs_as_it_is():
    result = mpiexec("-m", "numbatf.examples.mnist", "--model", "softmax", "--epochs", "2")
    (line,) = [line for line in result.stdout.splitlines() if "accuracy" in line]
    assert result.returncode == 0 and float(line.split()[-1]) > 0.8


def test_one_process_needs_no_extra(python):
    program = """
import sys
sys.modules.update(mpi4py=None, grpc=None, cryptography=None)
import numbatf as tf, numbatf.horovod.tensorflow as hvd
hvd.init()
assert hvd.size() == tf.distribute.MultiWorkerMirroredStrategy().num_replicas_in_sync == 1
assert tf.Session().run(hvd.allreduce(3.0)) == 3
tf.train.Server.create_local_server()
"""
    assert "pip install 'numbatf[distributed]'" in python("-c", program, check=False).stderr


def test_workers_that_mpi_did_not_start_are_told_how(monkeypatch):
    task = {"type": "worker", "index": 1}
    config = {"cluster": {"worker": ["localhost:1", "localhost:2"]}, "task": task}
    monkeypatch.setenv("TF_CONFIG", json.dumps(config))
    resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver(rpc_layer="grpc")
    assert (resolver.task_id, resolver.master()) == (1, "grpc://localhost:2")
    with pytest.raises(RuntimeError, match="mpiexec -n 2"):
        tf.distribute.MultiWorkerMirroredStrategy()
