"""The namespaces, their aliases, and the page that lists what they lack."""

import importlib
import pkgutil
import re

import numpy as np
import pytest

import numbatf as tf
from tools import missing


@pytest.mark.parametrize("api", missing.TOPS)
def test_the_page_of_missing_names_lists_none_that_exists(api):
    section = missing.PAGE.read_text(encoding="utf-8").split("\n## ")[api]
    listed = [
        f"{space}.{name}"
        for space, text in re.findall(r"\*\*([\w.]+)\*\*([^*]*)", section)
        for name in re.findall(r"`(\w+)`", text)
    ]
    root = importlib.import_module(missing.TOPS[api])
    assert listed
    assert not [name for name in listed if missing.exists(root, name)], "run tools/missing.py"


def test_every_module_imports():
    for module in pkgutil.walk_packages(tf.__path__, "numbatf."):
        if not module.name.startswith("numbatf.compat.v1."):
            assert importlib.import_module(module.name).__name__ == module.name


def test_compat_v1_loads_no_module_twice(python):
    program = """
import numbatf.compat.v1.nn, numbatf.compat.v1.train.optimizer as module
from numbatf.compat.v1.linalg import eye
import numbatf as tf
assert tf.compat.v1.nn is tf.nn and tf.nn.__spec__.name == "numbatf.nn"
assert module.Optimizer is tf.train.Optimizer and eye is tf.eye
"""
    python("-c", program)


def test_compat_v1_invents_no_module():
    with pytest.raises(ModuleNotFoundError, match=r"numbatf\.compat\.v1\.nothing"):
        importlib.import_module("numbatf.compat.v1.nothing")


def test_older_keywords_work_beside_the_newer():
    x = tf.constant([[1, 2], [3, 4]])
    built = [
        tf.concat(concat_dim=1, values=[x, x]),
        tf.split(split_dim=1, num_split=2, value=x)[1],
        tf.reverse(x, dims=[False, True]),
    ]
    expected = [[[1, 2, 1, 2], [3, 4, 3, 4]], [[2], [4]], [[2, 1], [4, 3]]]
    assert [value.tolist() for value in tf.Session().run(built)] == expected
    with pytest.raises(ValueError, match="both 'concat_dim' and 'axis'"):
        tf.concat([x, x], axis=0, concat_dim=1)


def test_older_spellings_give_what_the_newer_do():
    x, y = tf.constant([[1.0, -2.0], [3.0, 4.0]]), tf.constant([[5.0, 6.0], [-7.0, 8.0]])
    pairs = [
        (tf.pack([x, y]), tf.stack([x, y])),
        (tf.unpack(x), tf.unstack(x)),
        (tf.select(x > 0, x, y), tf.where(x > 0, x, y)),
        (tf.mul(x, y), x * y),
        (tf.concat(1, [x, y]), tf.concat([x, y], 1)),
        (tf.split(1, 2, x), tf.split(x, 2, 1)),
        (tf.reverse(x, [False, True]), tf.reverse(x, [1])),
    ]
    for older, newer in tf.Session().run(pairs):
        np.testing.assert_array_equal(older, newer)


def test_the_gradient_of_an_integer_result():
    w1, w2 = tf.Variable([[1, 2]]), tf.Variable([[3, 4]])
    used, unused = tf.gradients(tf.matmul(w1, [[2], [1]]), [w1, w2])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        assert (session.run(used).tolist(), unused) == ([[2, 1]], None)


def test_the_first_version_has_the_seconds_settings():
    assert tf.config is tf.compat.v1.config is tf.compat.v2.config
    assert tf.config.experimental_list_devices() == ["/job:localhost/replica:0/task:0/device:CPU:0"]
    assert tf.Session().run(tf.raw_ops.Neg(x=2)) == -2
    assert tf.random.experimental.Generator is tf.compat.v2.random.Generator


def test_the_choice_of_control_flow_can_be_read_back(monkeypatch):
    monkeypatch.setattr("numbatf.version2.config._options", {})
    assert not tf.control_flow_v2_enabled()
    tf.enable_control_flow_v2()
    assert tf.control_flow_v2_enabled()
    tf.disable_control_flow_v2()
    assert not tf.control_flow_v2_enabled()
