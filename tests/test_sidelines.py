"""The parts of contrib that TensorFlow cannot run on a CPU, or that deal in files."""

import numpy as np
import pytest
from numbatf.contrib.tensorboard.plugins import projector
from numbatf.python.ops import control_flow_ops

import numbatf as tf
from numbatf.contrib.learn.datasets import base, mnist
from numbatf.examples.mnist_files import SAMPLE


@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
def test_a_cudnn_layers_checkpoint_loads_into_compatible_cells(kind, tmp_path):
    cudnn, path = tf.contrib.cudnn_rnn, str(tmp_path / "model")
    steps, lengths = np.random.default_rng(0).normal(size=(4, 2, 5)).astype("float32"), [4, 2]
    layer = getattr(cudnn, f"Cudnn{kind}")(2, 3, direction="bidirectional", dropout=0.5)
    built = layer(tf.constant(steps), sequence_lengths=lengths, training=False)
    assert set(layer.trainable_weights) == set(tf.trainable_variables())
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        outputs, states = session.run(built)
        tf.train.Saver().save(session, path)
    assert [list(state.shape) for state in states] == list(layer.state_shape(2))
    np.testing.assert_array_equal(states[0][2, 1], outputs[1, 1, :3])
    with tf.Graph().as_default(), tf.variable_scope(f"cudnn_{kind.lower()}"):
        cells = [[getattr(cudnn, f"CudnnCompatible{kind}Cell")(3) for _ in "12"] for _ in "fb"]
        expected, _, _ = tf.contrib.rnn.stack_bidirectional_dynamic_rnn(
            *cells, tf.constant(steps), dtype=tf.float32, sequence_length=lengths, time_major=True
        )
        with tf.Session() as session:
            tf.train.Saver().restore(session, path)
            np.testing.assert_allclose(outputs, session.run(expected), atol=1e-6)


def test_a_cudnn_layer_goes_on_from_its_state():
    layer, steps = tf.contrib.cudnn_rnn.CudnnLSTM(2, 3), tf.reshape(tf.range(8.0), [2, 4, 1])
    whole, _ = layer(steps, time_major=False)
    _, state = layer(steps[:, :2], time_major=False)
    rest, _ = layer(steps[:, 2:], state, time_major=False)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        np.testing.assert_allclose(*session.run([whole[:, 2:], rest]), atol=1e-6)


def test_a_merge_refuses_a_branch_that_changes_a_variable():
    no, yes = control_flow_ops.switch(1.0, tf.placeholder(tf.bool, []))
    with pytest.raises(NotImplementedError, match=r"use tf\.cond"):
        control_flow_ops.merge([no, tf.Variable(0.0).assign(yes)])


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "flowers.csv"
    path.write_bytes(b"\xef\xbb\xbf1.5,2,0\r\n,,\r\n3,4,1\r\n\r\n")
    table = base.load_csv_without_header(path, int, np.float32)
    assert (table.data.tolist(), table.target.tolist()) == ([[1.5, 2], [3, 4]], [0, 1])
    assert base.load_csv_with_header(path, int, np.float32, 0).target.tolist() == [3]
    assert base.maybe_download(path.name, tmp_path, "unused") == str(path)


def test_labels_from_an_open_file():
    with open(SAMPLE / "t10k-labels-idx1-ubyte.gz", "rb") as file:
        labels = mnist.extract_labels(file, one_hot=True)
    np.testing.assert_array_equal(
        labels.argmax(1), mnist.read_data_sets(SAMPLE, validation_size=0).test.labels
    )


def test_the_projectors_settings(tmp_path):
    config = projector.ProjectorConfig()
    config.embeddings.add(tensor_name="words:0").sprite.single_image_dim.extend([28, 28])
    with tf.summary.FileWriter(str(tmp_path)) as writer:
        projector.visualize_embeddings(writer, config)
    text = (tmp_path / "projector_config.pbtxt").read_text()
    assert 'tensor_name: "words:0"' in text and text.count("single_image_dim: 28") == 2


def test_mini_batches_move_a_centre_to_the_mean_of_all_its_rows():
    rows = tf.placeholder(tf.float32, [None, 1])
    model = tf.contrib.factorization.KMeans(rows, 2, [[0.0], [100.0]], use_mini_batch=True)
    *_, start, step = model.training_graph()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for op, batch in (start, [[0]]), (step, [[1], [2]]), (step, [[5], [90]]):
            session.run(op, {rows: batch})
        np.testing.assert_allclose(session.run("clusters:0"), [[2], [95]], rtol=1e-6)


def test_a_large_constant_is_written_as_protobuf_would_write_it(graph, tmp_path):
    tf.constant(np.arange(5000).astype(np.uint8)), tf.constant(b"\0"), tf.constant(np.eye(30))
    tf.train.write_graph(graph, str(tmp_path), "graph.pbtxt")
    assert (tmp_path / "graph.pbtxt").read_text() == str(graph.as_graph_def())
