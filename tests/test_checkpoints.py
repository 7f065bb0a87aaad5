"""Checkpoints: exchange with TensorFlow, damaged files, and saves that do not finish."""

import io
import itertools
import os
import subprocess
import tracemalloc

import cramjam
import numpy as np
import pytest
from hypothesis import given, strategies

import numbatf as tf
from numbatf.formats import bundles, messages, records, slices, tables
from tests.conftest import ROOT
from tests.oracle import checkpoints

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("writer", ["tensorflow1", "tensorflow2"])
def test_reads_what_tensorflow_wrote(writer, tmp_path):
    checkpoints.check(tf, str(FIXTURES / writer), str(tmp_path))
    kernel = tf.train.load_variable(
        FIXTURES / writer / "objects", "kernel/.ATTRIBUTES/VARIABLE_VALUE"
    )
    np.testing.assert_array_equal(kernel, checkpoints.ARRAYS["float32"])


def test_writes_what_tensorflow_reads(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")
    checkpoints.write(tf, str(folder))
    checkpoints.check(tf, str(folder), str(tmp_path_factory.mktemp("scratch")))
    data = "v2.data-00000-of-00001"
    assert (folder / data).read_bytes() == (FIXTURES / "tensorflow1" / data).read_bytes()
    ours, theirs = (
        dict(tables.Table(f"{at}/v2.index")) for at in (folder, FIXTURES / "tensorflow1")
    )
    assert ours == theirs
    for python in request.config.getoption("--oracle"):
        command = [python, "-m", "tests.oracle.checkpoints", "check", folder]
        subprocess.run(command, cwd=ROOT, check=True)


class Model:
    """A number and a string, which always change together."""

    def __init__(self, **options):
        self.variables = [tf.Variable([0, 0], name="number"), tf.Variable(b"0", name="text")]
        self.saver, self.session = tf.train.Saver(**options), tf.Session()

    def set(self, number):
        for variable, value in zip(self.variables, ([number] * 2, b"%d" % number), strict=True):
            variable.load(value, self.session)

    def get(self):
        numbers, text = self.session.run(self.variables)
        assert numbers.tolist() == [int(text)] * 2
        return int(text)

    def save(self, number, *arguments, **options):
        self.set(number)
        return self.saver.save(self.session, *arguments, **options)

    def restored(self, path):
        self.saver.restore(self.session, path)
        return self.get()


def test_a_full_disk_loses_nothing(python, tmp_path):
    program = """if True:
        import resource, signal, numbatf as tf
        w = tf.Variable(tf.zeros([50000]))
        saver, session = tf.train.Saver(), tf.Session()
        session.run(w.initializer)
        saver.save(session, "./m")
        session.run(w.assign_add(tf.ones([50000])))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))
        saver.save(session, "./m")
    """
    assert "m.data-00000-of-00001; File too large" in python("-c", program, check=False).stderr
    assert not tf.train.load_variable(tmp_path, "Variable").any()
    assert len(os.listdir(tmp_path)) == 4


@pytest.mark.parametrize("suffix", ["", ".index", ".data-00000-of-00001"])
def test_damage_is_found_and_changes_no_variable(suffix, tmp_path):
    model = Model(write_version=2 if suffix else 1)
    path, file = model.save(1, tmp_path / "m"), tmp_path / f"m{suffix}"
    sound = file.read_bytes()
    cuts = [sound[:at] for at in range(len(sound))]
    flips = [sound[:at] + bytes([sound[at] ^ 0x81]) + sound[at + 1 :] for at in range(len(sound))]
    model.set(2)
    for damaged in cuts + flips:
        file.write_bytes(damaged)
        try:
            assert model.restored(path) == 1  # padding was hit
        except tf.errors.DataLossError as error:
            assert str(file) in error.message
            assert model.get() == 2
        else:
            assert damaged in flips and "data" not in suffix
            model.set(2)


@pytest.mark.parametrize(
    ("name", "value", "kind", "words"),
    [
        (
            "number",
            [0],
            tf.errors.InvalidArgumentError,
            r"number has the shape \[2\].* needs \[1\]",
        ),
        ("number", [0.0, 0.0], tf.errors.InvalidArgumentError, "type int32.* needs float32"),
        ("numbers", [0, 0], tf.errors.NotFoundError, "Key numbers not found.* names are number"),
    ],
)
def test_a_mismatch_is_explained_and_changes_no_variable(name, value, kind, words, tmp_path):
    model = Model()
    path = model.save(1, tmp_path / "m")
    model.set(2)
    saver = tf.train.Saver({"text": model.variables[1], name: tf.Variable(value)})
    with pytest.raises(kind, match=f"(?s){words}.*test_checkpoints.py"):
        saver.restore(model.session, path)
    assert model.get() == 2


def test_common_mistakes_in_a_path_are_explained(tmp_path):
    model = Model()
    path = model.save(1, tmp_path / "odd [é]" / "m")
    assert model.restored(tf.train.latest_checkpoint(tmp_path / "odd [é]")) == 1
    for wrong, words in (path + ".index", "common prefix"), (tmp_path, "latest_checkpoint"):
        with pytest.raises(tf.errors.DataLossError, match=words):
            model.restored(wrong)


def test_another_spelling_of_the_latest_path_is_not_deleted(tmp_path):
    model = Model(max_to_keep=1)
    model.save(1, f"{tmp_path}/m")
    assert model.restored(model.save(2, f"{tmp_path}/./m")) == 2


def test_a_state_file_from_an_editor_is_read_and_a_broken_one_refused(tmp_path):
    Model().save(1, tmp_path / "é")
    state = tmp_path / "checkpoint"
    state.write_bytes('model_checkpoint_path: "é"\r\n\r\n'.encode("utf-8-sig"))
    assert tf.train.latest_checkpoint(tmp_path) == str(tmp_path / "é")
    state.write_text('model_checkpoint_path: "m')
    with pytest.raises(tf.errors.DataLossError, match="checkpoint"):
        tf.train.latest_checkpoint(tmp_path)


@pytest.mark.parametrize(
    ("dtype", "count", "size"),
    [(1, 1 << 50, 4), (1, 1 << 50, 4 << 50), (7, 1 << 50, 4), (99, 1, 4)],
)
def test_claimed_sizes_are_checked_before_memory_is_taken(dtype, count, size, tmp_path):
    entry = messages.BundleEntryProto(dtype=dtype, shape={"dim": [{"size": count}]}, size=size)
    bundles._write_index(f"{tmp_path}/m", {b"w": entry}, 1)
    (tmp_path / "m.data-00000-of-00001").write_bytes(bytes(4))
    with pytest.raises(tf.errors.DataLossError, match=r"m\b"):
        tf.train.load_variable(tmp_path / "m", "w")


def test_missing_slices_are_refused(tmp_path):
    piece = slices.Piece("w", tf.int8, (1 << 50,), ((0, 2),), np.int8([1, 2]))
    bundles.write(f"{tmp_path}/m", [piece])
    with pytest.raises(tf.errors.InvalidArgumentError, match="leave out"):
        tf.train.load_variable(tmp_path / "m", "w")


def test_snappy_blocks_are_read(tmp_path, monkeypatch):
    plain = tables._write_block

    def compressing(file, entries):
        start = file.tell()
        plain(file, entries)
        with open(file.name, "rb") as written:
            file.flush()
            block = bytes(cramjam.snappy.compress_raw(written.read()[start:-5])) + b"\1"
        file.seek(start)
        file.truncate()
        file.write(block + records.masked_crc(block).to_bytes(4, "little"))
        return tables.varint(start) + tables.varint(len(block) - 1)

    monkeypatch.setattr(tables, "_write_block", compressing)
    model = Model(write_version=1)
    path = model.save(12, tmp_path / "m")
    model.set(0)
    assert model.restored(path) == 12


def test_a_table_of_many_blocks(tmp_path):
    entries = {b"%03d" % at: bytes([at]) * 5000 * (at % 9) for at in range(0, 200, 2)}
    with open(tmp_path / "t", "wb") as file:
        tables.write(file, entries.items())
    table = tables.Table(f"{tmp_path}/t")
    assert dict(table) == entries
    assert all(table.get(b"%03d" % at) == entries.get(b"%03d" % at) for at in range(210))


@given(strategies.lists(strategies.integers(-1, 2**63 - 1), unique=True))
def test_slice_keys_sort_as_their_numbers_do(numbers):
    keys = [slices.key_of("w", ((0, number),)) for number in sorted(numbers)]
    assert all(a < b for a, b in itertools.pairwise(keys))


def test_a_graph_that_cannot_be_exported_does_not_stop_a_save(graph, tmp_path, monkeypatch, caplog):
    model = Model()
    monkeypatch.setattr(graph, "as_graph_def", lambda add_shapes: 1 / 0)
    assert model.restored(model.save(1, tmp_path / "m")) == 1
    assert "not the graph" in caplog.text


def test_a_model_with_control_flow_imports_and_freezes(tmp_path):
    w = tf.Variable(2.0)

    def branch():
        tf.add_to_collection("inner", w * 2)
        return tf.while_loop(lambda x: x < 20, lambda x: x * w, [1.0])

    tf.identity(tf.cond(w > 0, branch, lambda: -w), "y")
    session = tf.Session()
    w.load(3, session)
    path = tf.train.Saver().save(session, tmp_path / "m")
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(path + ".meta").restore(session, path)
        frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
        assert session.run(["y:0", *tf.import_graph_def(frozen, None, ["y:0"])]) == [27, 27]


def test_text_files_lose_their_byte_order_mark_and_survive_reuse(tmp_path):
    with tf.gfile.GFile(tmp_path / "f", "w") as file:
        file.write("\ufeffa\r\n")
    file.write("\ufeffb")
    file.close()
    assert tf.gfile.GFile(tmp_path / "f").readlines() == ["a\n", "\ufeffb"]


def test_large_variables_are_saved_and_restored_without_copies(tmp_path):
    size, path = 3 << 20, str(tmp_path / "model")
    variables = [tf.Variable(tf.fill([size // 4], float(at))) for at in range(3)]
    saver, firsts = tf.train.Saver(), [variable[0] for variable in variables]

    def peak(action):
        tracemalloc.start()
        try:
            action()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        saver.save(session, path, write_meta_graph=False)
        assert peak(lambda: saver.save(session, path, write_meta_graph=False)) < size
    with tf.Session() as session:
        assert peak(lambda: saver.restore(session, path)) < 4 * size
        assert session.run(firsts) == [0, 1, 2]
        session.run([variable.assign_add(tf.ones_like(variable)) for variable in variables])
        with open(bundles.data_path(path, 0, 1), "r+b") as file:
            file.seek(-1, os.SEEK_END)
            file.write(b"?")
        with pytest.raises(tf.errors.DataLossError, match="Variable_2 does not match"):
            saver.restore(session, path)
        assert session.run(firsts) == [1, 2, 3]


def test_what_changes_while_it_is_written_still_matches_its_checksum():
    class Meddling(io.BytesIO):
        def write(self, piece):
            super().write(piece)
            data[:] += 1

    data, file = np.zeros(9, np.uint8), Meddling()
    assert records.write_checked(file, data) == records.masked_crc(file.getvalue())
