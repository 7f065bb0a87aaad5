"""SavedModels, and a model with control flow in each kind of file."""

import subprocess

import numpy as np
import pytest

import numbatf as tf
from numbatf.formats import messages
from tests.conftest import ROOT
from tests.oracle import crossing

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize("writer", ["tensorflow1", "tensorflow2", "numbatf0.1"])
def test_written_files_predict_and_train_on(writer):
    crossing.check(tf, FIXTURES / writer / "crossing")


def test_our_files_predict_and_train_on_here_and_in_tensorflow(request, tmp_path):
    crossing.write(tf, tmp_path)
    crossing.check(tf, tmp_path)
    for python in request.config.getoption("--oracle") or ():
        command = [python, "-m", "tests.oracle.crossing", "check", tmp_path]
        subprocess.run(command, cwd=ROOT, check=True)


@pytest.mark.parametrize("scope", [None, "inner"])
def test_the_signature_of_a_saved_object_runs(scope):
    session = tf.Session()
    meta = tf.saved_model.load(session, ["serve"], FIXTURES / "tensorflow2/crossing/object", scope)
    signature = meta.signature_def["serving_default"]
    infos = signature.inputs["rows"], signature.outputs["output_0"]
    x, y = (tf.saved_model.get_tensor_from_tensor_info(info, None, scope) for info in infos)
    assert session.run(y, {x: [[1, 2], [3, 4], [5, 6]]}).tolist() == [[1, 2], [5, 2], [15, 4]]


def test_a_loaded_model_takes_a_new_optimizer_and_is_saved_again(tmp_path):
    session = tf.Session()
    tf.saved_model.load(session, ["serve"], FIXTURES / "tensorflow2/crossing/saved")
    x, y = map(session.graph.get_tensor_by_name, ("x:0", "y:0"))
    step = tf.train.GradientDescentOptimizer(0.05).minimize(loss := tf.reduce_sum(y * y))
    losses = [session.run([loss, step], {x: crossing.FEED})[0] for _ in range(3)]
    assert losses[0] > losses[1] > losses[2]
    tf.saved_model.simple_save(session, tmp_path, {"x": x}, {"y": y})
    with tf.Session(graph=tf.Graph()) as again:
        tf.saved_model.loader.load(again, [tf.saved_model.SERVING], tmp_path)
        found = again.run("y:0", {"x:0": crossing.FEED})
    np.testing.assert_array_equal(found, session.run(y, {x: crossing.FEED}))


def test_tensorflows_own_graph_def_of_resources_is_frozen():
    session = tf.Session()
    meta = tf.saved_model.load(session, ["serve"], FIXTURES / "tensorflow2/crossing/saved")
    frozen = tf.graph_util.convert_variables_to_constants(session, meta.graph_def, ["y"])
    (y,) = tf.import_graph_def(frozen, {"x": crossing.FEED}, ["y:0"])
    np.testing.assert_allclose(
        tf.Session().run(y), session.run("y:0", {"x:0": crossing.FEED}), 1e-6
    )


def saved(folder, **options):
    builder = tf.saved_model.builder.SavedModelBuilder(folder)
    builder.add_meta_graph_and_variables(tf.Session(), ["serve"], **options)
    return builder.save()


def load(folder, tags=("serve",)):
    return tf.saved_model.load(tf.Session(graph=tf.Graph()), tags, folder)


def test_a_wrong_folder_or_tag_is_explained(tmp_path):
    with pytest.raises(OSError, match="does not exist"):
        load(tmp_path)
    path = saved(tmp_path, main_op=tf.no_op())
    assert tf.saved_model.contains_saved_model(tmp_path)
    with pytest.raises(OSError, match="Pass the folder"):
        load(path)
    with pytest.raises(RuntimeError, match=r"\['train'\].*\[\['serve'\]\]"):
        load(tmp_path, ["train"])
    with pytest.raises(TypeError, match="list of strings"):
        load(tmp_path, "serve")
    with pytest.raises(AssertionError, match="isn't empty"):
        saved(tmp_path)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_that_is_cut_short_is_named(tmp_path, kept):
    saved(tmp_path, main_op=tf.no_op())
    data = (tmp_path / "saved_model.pb").read_bytes()
    (tmp_path / "saved_model.pb").write_bytes(data[: int(len(data) * kept)])
    for kind in OSError, tf.errors.DataLossError:
        with pytest.raises(kind, match=r"saved_model\.pb.*cut short"):
            load(tmp_path)


def test_a_model_is_not_there_until_it_is_whole(tmp_path):
    tf.Variable(1.0)
    with pytest.raises(tf.errors.FailedPreconditionError):
        saved(tmp_path)
    assert not tf.saved_model.contains_saved_model(tmp_path)


def test_loading_calls_no_python(tmp_path):
    calls = []
    start = tf.cond(tf.constant(True), lambda: tf.py_func(calls.append, [1], tf.bool), lambda: True)
    saved(tmp_path, main_op=tf.group(start))
    with pytest.raises(ValueError, match=r"would run the PyFunc"):
        load(tmp_path)
    assert not calls


def test_assets_keep_apart_and_stay_inside(tmp_path):
    assets = []
    for number, text in enumerate("aba"):
        (tmp_path / str(number)).mkdir()
        (tmp_path / f"{number}/größe").write_text(text)
        assets.append(tf.constant(str(tmp_path / f"{number}/größe")))
    saved(tmp_path / "model", assets_collection=assets)
    copies = {path.name: path.read_text() for path in (tmp_path / "model/assets").iterdir()}
    assert copies == {"größe": "a", "größe_1": "b"}
    path = tmp_path / "model/saved_model.pb"
    model = messages.SavedModel.FromString(path.read_bytes())
    model.meta_graphs[0].asset_file_def.add(filename="../../0/größe")
    path.write_bytes(model.SerializeToString())
    with pytest.raises(ValueError, match="outside the SavedModel"):
        load(tmp_path / "model")


def test_signatures_are_checked():
    module, text, score = tf.saved_model, tf.constant(["a"]), tf.constant([0.5])
    assert module.is_valid_signature(module.classification_signature_def(text, None, score))
    assert module.is_valid_signature(module.regression_signature_def(text, score))
    assert not module.is_valid_signature(module.build_signature_def())
    for arguments in (score, text, score), (text, score, score), (text, None, None):
        with pytest.raises(ValueError, match="must"):
            module.classification_signature_def(*arguments)
    sparse = tf.sparse_placeholder(tf.float32)
    assert (
        module.get_tensor_from_tensor_info(module.build_tensor_info(sparse)).values is sparse.values
    )
