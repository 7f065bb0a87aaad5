"""GraphDefs with conds, loops, functions and resource variables, read and written."""

import gzip
import json
import subprocess

import numpy as np
import pytest

import numbatf as tf
from numbatf.runtime import nested
from tests.conftest import ROOT
from tests.oracle import exchange, flows

THEIRS = [(version, model.__name__) for version, models in flows.THEIRS.items() for model in models]


def fixture(version, name):
    """A serialized GraphDef that TensorFlow wrote, and what it got by running that."""
    folder = ROOT / f"tests/fixtures/tensorflow{version}/flows"
    results = json.loads((folder / "results.json").read_text())
    return gzip.decompress((folder / f"{name}.pb.gz").read_bytes()), results[name]


def assert_close(found, expected, name=""):
    np.testing.assert_allclose(found, expected, 1e-4, 1e-6, err_msg=name)


def rewritten(serialized):
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.GraphDef.FromString(serialized), name="")
    return graph.as_graph_def().SerializeToString()


@pytest.mark.parametrize(("version", "name"), THEIRS)
def test_what_tensorflow_wrote_trains_on(version, name):
    serialized, expected = fixture(version, name)
    assert_close(exchange.run(tf, serialized), expected)
    assert_close(exchange.run(tf, rewritten(serialized)), expected)


@pytest.mark.parametrize("model", flows.OURS)
def test_what_we_write_trains_on(model):
    assert_close(exchange.run(tf, exchange.export(tf, model)), fixture(1, model.__name__)[1])


def test_tensorflow_trains_what_we_write(request, tmp_path):
    pythons = request.config.getoption("--oracle")
    if not pythons:
        pytest.skip("needs --oracle")
    graphs = {model.__name__: exchange.export(tf, model) for model in flows.OURS}
    expected = {name: fixture(1, name)[1] for name in graphs}
    for version, name in (1, "cond_in_loop"), (2, "recurrent"):
        serialized, expected[f"{name}_again"] = fixture(version, name)
        graphs[f"{name}_again"] = rewritten(serialized)
    for name, serialized in graphs.items():
        (tmp_path / f"{name}.pb.gz").write_bytes(gzip.compress(serialized))
    for python in pythons:
        subprocess.run([python, "-m", "tests.oracle.flows", "run", tmp_path], cwd=ROOT, check=True)
        results = json.loads((tmp_path / "results.json").read_text())
        for name in graphs:
            assert_close(results[name], expected[name], name)


@pytest.mark.parametrize(
    "serialized",
    [
        lambda: fixture(1, "dynamic_rnn")[0],
        lambda: fixture(1, "arrays_in_loops")[0],
        lambda: fixture(2, "recurrent")[0],
        lambda: fixture(2, "cond_in_loop")[0],
        lambda: exchange.export(tf, flows.loop_in_loop),
    ],
)
def test_imported_loops_and_their_gradients_stay_on_the_tape(serialized, monkeypatch):
    monkeypatch.setattr(nested, "_call", lambda *_: pytest.fail("a body left the tape"))
    assert np.isfinite(exchange.run(tf, serialized())).all()


@pytest.mark.parametrize("version", [1, 2])
def test_an_imported_loop_has_gradients_of_its_own(version):
    def slope():
        x, y = map(tf.get_default_graph().get_tensor_by_name, ("x:0", "y:0"))
        with tf.Session() as session:
            session.run("init")
            return session.run(tf.gradients(y, x)[0], {x: exchange.FEED})

    tf.import_graph_def(tf.GraphDef.FromString(fixture(version, "cond_in_loop")[0]), name="")
    with tf.Graph().as_default():
        tf.identity(flows.cond_in_loop(tf, tf.placeholder(tf.float32, [2, 4, 4, 1], "x"))[0], "y")
        tf.global_variables_initializer()
        expected = slope()
    assert_close(slope(), expected)


def test_a_graph_that_is_imported_twice_is_written_with_distinct_names(graph):
    for _ in range(2):
        tf.import_graph_def(tf.GraphDef.FromString(fixture(1, "counting")[0]), name="")
    assert_close(exchange.run(tf, graph.as_graph_def().SerializeToString()), [0, 6, 12])


def graph_def(*lines, functions=()):
    """Each line is a node's name, op and inputs. "p" is a bool and "x" a float."""
    with tf.Graph().as_default() as graph:
        (
            tf.placeholder(tf.bool, [], "p"),
            tf.placeholder(tf.bool, [], "q"),
            tf.constant(1.0, name="x"),
        )
    message = graph.as_graph_def()

    def add(nodes, line):
        name, op, *inputs = line.split()
        nodes.add(name=name, op=op, input=inputs)

    for line in lines:
        add(message.node, line)
    for name, *body in functions:
        function = message.library.function.add(signature={"name": name})
        for line in body:
            add(function.node_def, line)
    return message


def test_a_bare_switch_and_merge_choose():
    nodes = "s Switch x p", "minus Neg s:1", "m Merge minus s", "which Identity m:1"
    p, *found = tf.import_graph_def(graph_def(*nodes), None, ["p:0", "m:0", "which:0"])
    session = tf.Session()
    assert [session.run(found, {p: truth}) for truth in (True, False)] == [[-1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["s Switch x p", "t Switch x q", "m Merge s t:1"], "'m': it does not join"),
        (["s Switch x p", "a Add s s:1"], "'a': its inputs are in branches"),
        (["s Switch x x", "m Merge s s:1"], "'m': its predicate, 'x', is not a bool"),
        (["s Switch x"], "'s': Switch takes 2 inputs"),
        (["e Exit x"], "'e': Exit is outside any loop"),
        (["e Enter x"], "'e': its loop has 0 LoopCond"),
        (["e Enter x", "a Add e x"], "'a': its inputs are not all in the same loop"),
        (["r ReadVariableOp x"], "'r': its input must be a variable"),
        (["s StackV2 x", "r StackPopV2 s"], "'r': numbatf reads only the stacks"),
        (["n TensorListLength x"], "'n': its input must be a TensorList"),
        (["c PartitionedCall x"], "'c': the GraphDef's library lacks"),
    ],
)
def test_what_cannot_be_raised_is_refused_by_name(lines, message):
    with pytest.raises(ValueError, match=message):
        tf.import_graph_def(graph_def(*lines))


def test_functions_that_never_end_are_refused_at_once(graph):
    with pytest.raises(ValueError, match="'F' calls itself"):
        tf.import_graph_def(graph_def("c F", functions=[("F", "a G"), ("G", "b F")]))
    doubling = [(f"F{n}", f"a F{n + 1}", f"b F{n + 1}") for n in range(40)] + [("F40",)]
    with pytest.raises(ValueError, match="more than 2,000,000 nodes"):
        tf.import_graph_def(graph_def("c F0", functions=doubling))
    assert not graph.get_operations()


def test_missing_ops_are_listed_only_from_functions_that_are_called():
    functions = [("F", "a Teleport"), ("Idle", "b Levitate")]
    with pytest.raises(tf.errors.NotFoundError, match=r"have 'ResourceApplyMagic', 'Teleport'$"):
        tf.import_graph_def(graph_def("c F", "d ResourceApplyMagic", functions=functions))
