"""The example's command line, and the reading and fetching of its files."""

import functools
import gzip
import hashlib
import http.server
import re
import shutil
import struct
import threading
import tracemalloc

import numpy as np
import pytest

import numbatf as tf
from numbatf.examples import mnist, mnist_files
from numbatf.examples.mnist_files import SAMPLE
from numbatf.examples.tutorials.mnist import input_data
from numbatf.formats.idx import read_idx

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"
QUICK = ["--model", "softmax", "--epochs", "2"]


def idx(array, shape=None):
    shape = shape or array.shape
    return struct.pack(f">{len(shape) + 1}I", 0x800 + len(shape), *shape) + array.tobytes()


def accuracy(output):
    return float(re.fullmatch(r"test accuracy (\d\.\d{4})", output.splitlines()[-1])[1])


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "données")


@pytest.fixture
def server(monkeypatch):
    """The address of a loopback server that has the sample, and the paths that it was asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(Handler, directory=SAMPLE)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as serving:
        threading.Thread(target=serving.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{serving.server_port}/"
        monkeypatch.setattr(mnist_files, "SOURCE_URL", url)
        yield url, asked
        serving.shutdown()


def test_with_no_options_the_cnn_learns_the_sample(python):
    output = python("-m", "numbatf.examples.mnist").stdout
    assert "sample" in output
    assert accuracy(output) >= 0.96


@pytest.mark.parametrize(("model", "least"), [("softmax", 0.86), ("mlp", 0.89)])
def test_other_models_learn_and_repeat(model, least, capsys):
    outputs = set()
    for _ in range(2):
        with tf.Graph().as_default():
            mnist.main(["--model", model, "--epochs", "2"])
        outputs.add(capsys.readouterr().out)
    (output,) = outputs
    assert accuracy(output) >= least


def test_a_run_that_is_stopped_resumes_to_the_same_weights(tmp_path, monkeypatch, capsys):
    def run(folder, *options):
        with tf.Graph().as_default():
            mnist.main([*options, "--checkpoint", str(tmp_path / folder)])
        return tf.train.load_variable(tmp_path / folder, "softmax/dense/weights")

    def save_and_stop(*arguments, save=tf.train.Saver.save):
        save(*arguments)
        raise KeyboardInterrupt

    whole = run("new/whole", *QUICK)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tf.train.Saver, "save", save_and_stop)
        run("stopped", *QUICK)
    (tmp_path / "stopped").rename(tmp_path / "moved")
    for step in 40, 80:
        np.testing.assert_array_equal(run("moved", "--epochs", "2"), whole)
        assert f"at step {step} of 80" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="holds the model softmax"):
        run("moved", "--model", "mlp")


def test_the_sample_is_stratified_and_its_parts_share_no_image():
    training, test = mnist_files.load(SAMPLE)
    assert np.bincount(training.labels).tolist() == [400] * 10
    assert np.bincount(test.labels).tolist() == [100] * 10
    assert not set(map(bytes, training.images)) & set(map(bytes, test.images))


@pytest.mark.parametrize("name", [IMAGES, IMAGES + ".gz", "train-images.idx3-ubyte"])
def test_an_unpacked_file_reads_the_same(folder, name):
    packed = folder / f"{IMAGES}.gz"
    data = gzip.decompress(packed.read_bytes())
    packed.unlink()
    (folder / name).write_bytes(data)
    assert np.array_equal(mnist_files.load(folder)[0].images, mnist_files.load(SAMPLE)[0].images)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_cut_anywhere_raises_both_of_tensorflows_errors(tmp_path, pack):
    data, path = pack(idx(np.arange(24, dtype=np.uint8).reshape(2, 3, 4))), tmp_path / "cut"
    for length in range(len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match="cut is cut short") as caught:
            read_idx(path, 3)
        assert isinstance(caught.value, EOFError)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("shape", [(2**32 - 1,) * 3, (10**6, 28, 28)])
def test_a_header_cannot_claim_memory(tmp_path, pack, shape):
    path = tmp_path / "huge"
    path.write_bytes(pack(idx(np.random.default_rng(0).integers(0, 256, 10**6, np.uint8), shape)))
    tracemalloc.start()
    with pytest.raises(ValueError, match="cut short"):
        read_idx(path, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (IMAGES, lambda data: data[:5000], "cut short"),
        (IMAGES, lambda data: data[:-8] + bytes(8), "damaged.*CRC"),
        (IMAGES, lambda data: b"<html>Not found</html>", "not an IDX file.*magic number"),
        (IMAGES, lambda data: idx(np.zeros((4000, 8, 8), np.uint8)), r"\(4000, 8, 8\)"),
        (LABELS, lambda data: idx(np.zeros(7, np.uint8)), "4000 train images but 7 labels"),
        (LABELS, lambda data: idx(np.full(4000, 26, np.uint8)), "label 26"),
    ],
)
def test_a_bad_file_ends_the_program_with_one_line(folder, name, content, message):
    path = folder / f"{name}.gz"
    path.write_bytes(content(path.read_bytes()))
    with pytest.raises(SystemExit, match=f"^error: .*données.*{message}.*$"):
        mnist.main(["--data", str(folder)])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SystemExit, match=f"has no file {IMAGES}"):
        mnist.main(["--data", str(tmp_path)])


def test_download_fetches_each_file_once(server, tmp_path, monkeypatch, capsys):
    for name in mnist_files.CHECKSUMS:
        digest = hashlib.md5((SAMPLE / f"{name}.gz").read_bytes()).hexdigest()
        monkeypatch.setitem(mnist_files.CHECKSUMS, name, f"md5:{digest}")
    mnist.main([*QUICK, "--download", "--data", str(tmp_path / "new")])
    assert accuracy(capsys.readouterr().out) > 0.8
    mnist_files.download(tmp_path / "new")
    assert len(server[1]) == 4


def test_download_keeps_no_file_with_a_wrong_checksum(server, tmp_path):
    with pytest.raises(SystemExit, match="MD5 hash"):
        mnist.main([*QUICK, "--download", "--data", str(tmp_path)])
    assert not list(tmp_path.iterdir())


def test_the_tutorials_reader_fetches_another_set_from_its_source_url(server, tmp_path):
    sets = input_data.read_data_sets(tmp_path, validation_size=10, source_url=server[0] + "./")
    assert [part.num_examples for part in sets] == [3990, 10, 1000]
    assert tf.examples.tutorials.mnist.input_data is input_data
