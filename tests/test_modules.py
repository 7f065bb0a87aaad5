"""tf.Module, and the tracking of attributes."""

import copy

import pytest

import numbatf as tf
from numbatf.tracking import NoDependency, children_of


class MyHTTPBlock(tf.Module):
    def __init__(self, name=None):
        super().__init__(name)
        with self.name_scope:
            self.w = tf.Variable(1.0, name="w")
            self.b = tf.Variable(0.0, name="b", trainable=False)


def test_a_modules_own_variables_come_first_and_by_attribute_name():
    outer = tf.Module("outer")
    with outer.name_scope:
        outer.a = {"y": MyHTTPBlock(), "x": (MyHTTPBlock("first"),)}
    outer.z = tf.Variable(2.0, name="z")
    outer.a["y"].parent = outer
    assert [variable.name for variable in outer.variables] == [
        "z:0",
        "outer/first/b:0",
        "outer/first/w:0",
        "outer/my_http_block/b:0",
        "outer/my_http_block/w:0",
    ]
    assert (len(outer.trainable_variables), len(outer.non_trainable_variables)) == (3, 2)
    assert [module.name for module in outer.submodules] == ["first", "my_http_block"]


def test_containers_stay_the_programs_own():
    module, items = tf.Module(), []
    module.items, module.hidden, module.size = items, NoDependency([tf.Module()]), 3
    items.append(tf.Module())
    assert module.items is items
    assert list(children_of(module)) == ["items"]
    twin = copy.deepcopy(module)
    assert children_of(twin)["items"] is twin.items is not items
    module.items = None
    assert not children_of(module)


def test_a_modules_name_is_an_identifier():
    with pytest.raises(ValueError, match="not a valid module name"):
        tf.Module("a/b")
