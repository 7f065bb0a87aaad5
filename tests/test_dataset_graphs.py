"""Graphs that hold datasets, on their way to and from TensorFlow."""

import gzip
import shutil
import subprocess

import pytest

import numbatf as tf
from tests.conftest import ROOT
from tests.oracle import piped

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize("writer", ["tensorflow1", "tensorflow2"])
def test_tensorflows_pipelines_run(writer):
    piped.check(tf, FIXTURES / writer / "piped")


def test_a_dataset_that_cannot_be_imported_says_so_when_it_is_run():
    with tf.Session() as session:
        piped.load(tf, FIXTURES / "tensorflow1/piped", session)
        with pytest.raises(tf.errors.OpError, match=r"py_func|Feed the iterator"):
            session.run("after:0")


@pytest.mark.parametrize("origin", ["built", "imported"])
def test_our_pipelines_run_here_and_in_tensorflow(origin, request, tmp_path):
    theirs = FIXTURES / "tensorflow1/piped"
    if origin == "built":
        piped.write(tf, tmp_path)
        shutil.copy(theirs / "expected.json", tmp_path)
    else:
        shutil.copytree(theirs, tmp_path, dirs_exist_ok=True)
        with tf.Session() as session:
            piped.load(tf, theirs, session)
        meta = tf.train.export_meta_graph(saver_def=tf.train.Saver().saver_def)
        (tmp_path / "model.meta.gz").write_bytes(gzip.compress(meta.SerializeToString()))
    piped.check(tf, tmp_path)
    for python in request.config.getoption("--oracle"):
        subprocess.run(
            [python, "-m", "tests.oracle.piped", "check", tmp_path], cwd=ROOT, check=True
        )
