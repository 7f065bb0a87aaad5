"""GraphDefs, messages and Session options, where TensorFlow's recorded answers do not reach."""

import copy
import pickle
import subprocess

import numpy as np
import pytest
from hypothesis import given, strategies
from hypothesis.extra import numpy as arrays

import numbatf as tf
from tests.conftest import ROOT
from tests.oracle import exchange, harness


def test_tensorflow_and_numbatf_run_each_others_graphs(request, tmp_path):
    pythons = request.config.getoption("--oracle")
    if not pythons:
        pytest.skip("needs --oracle")
    ours = {model.__name__: exchange.export(tf, model) for model in exchange.MODELS}
    for name, serialized in ours.items():
        (tmp_path / f"{name}.ours").write_bytes(serialized)
    for python in pythons:
        subprocess.run([python, "-m", "tests.oracle.exchange", tmp_path], cwd=ROOT, check=True)
        for name, serialized in ours.items():
            expected = np.load(tmp_path / f"{name}.npy")
            for graph_def in serialized, (tmp_path / f"{name}.theirs").read_bytes():
                np.testing.assert_allclose(exchange.run(tf, graph_def), expected, 1e-4, 1e-6)


def test_dependent_variables_survive_a_round_trip():
    values = exchange.run(tf, exchange.export(tf, exchange.dependent_variables))
    np.testing.assert_array_equal(values, [[3, 5], [4, 7], [5, 9]])


@pytest.mark.parametrize("family", harness.families())
def test_every_op_survives_a_round_trip(family):
    for case in harness.families([family])[family].values():
        if not isinstance(case, harness.Case):
            continue
        with tf.Graph().as_default() as original:
            inputs = [tf.placeholder(tf.as_dtype(x.dtype), x.shape) for x in case.arrays()]
            if harness.raised(lambda case=case, inputs=inputs: case.build(tf, *inputs)):
                continue
        with tf.Graph().as_default() as imported:
            tf.import_graph_def(original.as_graph_def(), name="")
        for op in original.get_operations():
            twin = imported.get_operation_by_name(op.name)
            # An If or a While comes back under another name, so tests of their own run those.
            near = [op, *op.control_inputs, *(x.op for x in op.inputs)]
            is_nest = any(item.definition.nests for item in near)
            assert is_nest or twin.node_def == op.node_def, case.name
            assert [y.dtype for y in twin.outputs] == [y.dtype for y in op.outputs], case.name


def test_a_long_chain_imports_in_any_order(graph):
    y = tf.placeholder(tf.int32, [], "x")
    for _ in range(3000):
        y = tf.identity(y)
    backwards = tf.GraphDef(node=graph.as_graph_def().node[::-1])
    (twin,) = tf.import_graph_def(backwards, {"x": 7}, [y.name])
    assert tf.Session().run(twin) == 7


def test_a_missing_op_is_named_before_anything_is_added(graph):
    nodes = [tf.NodeDef(name="a", op="NoOp"), tf.NodeDef(name="b", op="Teleport")]
    with pytest.raises(tf.errors.NotFoundError, match="Teleport"):
        tf.import_graph_def(tf.GraphDef(node=nodes))
    assert not graph.get_operations()


KINDS = strategies.sampled_from(
    ["?", "i1", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
)


@given(arrays.arrays(KINDS, arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays_survive_a_round_trip(array):
    np.testing.assert_array_equal(tf.make_ndarray(tf.make_tensor_proto(array)), array, strict=True)


def test_packed_strings_are_read_and_checked():
    proto = tf.make_tensor_proto([], tf.string, [2])
    proto.tensor_content = b"\x01\x82\x01" + b"a" + b"b" * 130
    assert tf.make_ndarray(proto).tolist() == [b"a", b"b" * 130]
    proto.tensor_content = proto.tensor_content[:-1]
    with pytest.raises(ValueError, match="corrupt"):
        tf.make_ndarray(proto)


def test_messages_can_be_copied():
    for message in tf.Summary.Value(tag="a"), tf.ConfigProto(allow_soft_placement=True):
        assert pickle.loads(pickle.dumps(message)) == copy.deepcopy(message) == message


def test_a_plain_session_leaves_protobuf_alone(python):
    program = "import sys, numbatf as tf; tf.Session().run(tf.constant(1)); print(*sys.modules)"
    assert "google.protobuf" not in python("-c", program).stdout


def test_config_takes_effect(capsys):
    x = tf.constant(1, name="x")
    config = tf.ConfigProto(intra_op_parallelism_threads=1, log_device_placement=True)
    with tf.Session(config=config) as session:
        session.run(x)
        assert session._machine.thread_limit == 1
    assert "x: (Const): /job:localhost/replica:0/task:0/device:CPU:0" in capsys.readouterr().out


def test_a_missing_device_lists_those_that_exist():
    with tf.device("/gpu:0"):
        x = tf.constant(1)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"GPU:0 but .*device:CPU:0"):
        tf.Session().run(x)


def test_a_late_control_input_keeps_ids_in_order(graph):
    first = tf.constant(1)
    second = first + first
    first.op._add_control_input(tf.no_op())
    for op in graph.get_operations():
        assert all(source._id < op._id for source in op.control_inputs + [x.op for x in op.inputs])
    with pytest.raises(ValueError, match="cycle"):
        first.op._add_control_input(second.op)
