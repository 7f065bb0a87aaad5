"""A few seeded inputs for each fuzzer, with no atheris, and the faults that the fuzzers found."""

import io
import random
import tracemalloc
import zlib

import numpy as np
import pytest
from PIL import Image

import numbatf as tf
from tests.fuzzing.targets import TARGETS
from tests.fuzzing.verdicts import is_refusal, refusals


@pytest.mark.parametrize("name", TARGETS)
def test_a_changed_file_gives_a_result_or_a_refusal(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target, draw = TARGETS[name], random.Random(0)

    def mutate(data):
        at = draw.randrange(len(data) + 1)
        return data[:at] + draw.randbytes(draw.choice([0, 1, 1, 1])) + data[at + 1 :]

    seed = min(target.seeds(), key=len)
    for _ in range(30 if len(seed) < 5000 else 4):
        with refusals():
            target.run(target.mutation(seed, draw, mutate))


def test_an_error_that_a_library_let_out_is_no_refusal():
    for call, is_ours in (lambda: tf.as_dtype("x"), True), (lambda: tf.Graph(1, 2, 3), False):
        with pytest.raises(TypeError) as caught:
            call()
        assert is_refusal(caught.value) == is_ours


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def constant_of(values, size):
    proto = tf.make_tensor_proto(values, tf.int32, [len(values) + 1])
    proto.tensor_shape.dim[0].size = size
    attr = {"dtype": {"type": proto.dtype}, "value": {"tensor": proto}}
    return tf.GraphDef(node=[{"name": "c", "op": "Const", "attr": attr}])


def test_a_constant_of_one_number_takes_no_memory(graph):
    def work():
        tf.import_graph_def(constant_of([7], 1 << 24))
        return graph.as_graph_def().node[0]

    node, peak = peak_of(work)
    assert list(node.attr["value"].tensor.int_val) == [7]
    assert peak < 1 << 25
    (other,) = tf.import_graph_def(constant_of([7], 1 << 19), return_elements=["c:0"])
    whole, total = tf.Session().run([other, tf.reduce_sum(other)])
    assert whole.flags.writeable and whole.sum() == total == 7 << 19


def test_a_constant_that_leaves_out_too_much_is_refused():
    with pytest.raises(ValueError, match=r"node 'c'.* the limit is 268,435,456"):
        tf.import_graph_def(constant_of([1, 2], 1 << 30))


def test_a_vast_vector_is_not_taken_for_a_shape():
    (known,) = tf.import_graph_def(constant_of([1], 1 << 22), return_elements=["c:0"])
    for shape in known, tf.placeholder(tf.int32, [1 << 22]):
        with pytest.raises(ValueError, match="too many for a list of sizes"):
            tf.fill(shape, 0)


def test_an_attribute_of_the_wrong_kind_is_named():
    with tf.Graph().as_default() as graph:
        tf.while_loop(lambda n: n < 3, lambda n: n + 1, [0])
    graph_def = graph.as_graph_def()
    next(x for x in graph_def.node if x.op == "Enter").attr["frame_name"].func.name = "f"
    with pytest.raises(ValueError, match="'frame_name' is of the wrong kind"):
        tf.import_graph_def(graph_def)


def test_an_attribute_that_overflows_names_its_node():
    attr = {"dtype": {"type": 1}, "shape": {"list": {"f": [np.inf]}}}
    with pytest.raises(ValueError, match="Cannot import node 'x'"):
        tf.import_graph_def(tf.GraphDef(node=[{"name": "x", "op": "Placeholder", "attr": attr}]))


def encoded(kind, size):
    Image.new("L", size).save(file := io.BytesIO(), kind)
    return bytearray(file.getvalue())


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP"])
def test_a_picture_cannot_claim_more_pixels_than_its_bytes_could_hold(kind):
    data, side = encoded(kind, (8, 8)), 16_000
    if kind == "PNG":
        data[16:24] = side.to_bytes(4) * 2
        data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    elif kind == "JPEG":
        at = data.index(b"\xff\xc0") + 5
        data[at : at + 4] = side.to_bytes(2) * 2
    else:
        at, width = (6, 2) if kind == "GIF" else (18, 4)
        data[at : at + 2 * width] = side.to_bytes(width, "little") * 2
    with pytest.raises(tf.errors.InvalidArgumentError, match="too small for 16000 x 16000"):
        tf.Session().run(tf.image.decode_png(bytes(data)))
    blank = tf.image.decode_png(bytes(encoded(kind, (2100, 2100))), 1)
    assert np.shape(tf.Session().run(blank)) == (2100, 2100, 1)


def write_in_a_map(path):
    def written(x):
        with tf.control_dependencies([tf.io.write_file(path, "x")]):
            return tf.identity(x)

    return tf.data.Dataset.range(1).map(written)


@pytest.mark.parametrize(
    "make", [write_in_a_map, lambda path: tf.data.Dataset.range(1).cache(path)]
)
def test_loading_a_model_runs_no_dataset_that_writes_a_file(make, tmp_path):
    path, x = tmp_path / "written", tf.placeholder(tf.float32)
    start = tf.group(tf.data.make_one_shot_iterator(make(str(path)).batch(2)).get_next())
    tf.saved_model.simple_save(tf.Session(), tmp_path / "m", {"x": x}, {"y": x}, start)
    with pytest.raises(ValueError, match="writes a file"):
        tf.saved_model.load(tf.Session(graph=tf.Graph()), ["serve"], tmp_path / "m")
    assert not list(tmp_path.glob("written*"))
