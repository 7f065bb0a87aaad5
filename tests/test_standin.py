"""numbatf under TensorFlow's name, and the import paths of its source tree."""

import pytest

import numbatf as tf
from numbatf.standin import PACKAGES, places
from numbatf.standin.places import ABSENT, Place


def test_every_entry_of_the_table_names_something():
    broken = [
        (path, entry)
        for path, entries in places.table().items()
        if entries[:1] != ["->"] and path not in PACKAGES.values()
        for entry in entries
        if places.target(entry.rpartition("=")[2], 1) is ABSENT
    ]
    assert not broken


def test_tensorflow_1_and_its_deep_paths(python):
    program = """
import sys, numbatf
finders = list(sys.meta_path)
numbatf.install_as_tensorflow()
numbatf.install_as_tensorflow(api=1)
assert len(sys.meta_path) == len(finders) + 1
import tensorflow as tf, tensorflow.compat.v1 as v1, tensorflow.contrib.slim as slim
from tensorflow.contrib.framework.python.ops.arg_scope import add_arg_scope
from tensorflow.contrib.framework.python.ops import arg_scope
from tensorflow.contrib.rnn.python.ops.core_rnn_cell import _linear
from tensorflow.core.framework import graph_pb2, types_pb2
from tensorflow.examples.tutorials.mnist import input_data
from tensorflow.nn.rnn_cell import GRUCell
from tensorflow.python.client import device_lib
from tensorflow.python.framework import ops, tensor_shape
from tensorflow.python.ops import array_ops, control_flow_ops, variables
from tensorflow.python.platform import gfile
assert tf.__version__ == v1.__version__ == "1.15.5" != numbatf.__version__
assert tf.add is v1.add is numbatf.add and array_ops.shape is tf.shape and ops.Tensor is tf.Tensor
assert arg_scope is slim.arg_scope and GRUCell is tf.contrib.rnn.GRUCell
assert graph_pb2.GraphDef is tf.GraphDef and types_pb2.DT_FLOAT == tf.float32.as_datatype_enum
assert device_lib.list_local_devices()[0].name == "/device:CPU:0"
assert gfile.FastGFile is tf.gfile.FastGFile and tensor_shape.unknown_shape(2).ndims == 2
assert _linear([tf.ones([2, 3]), tf.ones([2, 1])], 5, True).shape.as_list() == [2, 5]
assert [v.name for v in variables.global_variables()] == ["kernel:0", "bias:0"]
from tensorflow.python.ops.math_ops import *
assert reduce_sum is tf.reduce_sum and tuple([1]) == (1,)
tf.nn.relu = None
assert numbatf.nn.relu is not None
try:
    numbatf.install_as_tensorflow(api=2)
except RuntimeError as error:
    print(error)
try:
    from tensorflow.python.ops import nothing
except ImportError as error:
    print(error)
"""
    refusal, missing = python("-c", program).stdout.splitlines()
    assert "already stands in for TensorFlow 1" in refusal
    assert "tensorflow.python.ops.nothing" in missing and "compatibility.md" in missing


@pytest.mark.parametrize("path", ["", "nn", "math", "contrib"])
def test_a_missing_name_points_to_the_compatibility_page(path):
    with pytest.raises(AttributeError, match=r"not provide numbatf.*\.nothing.*compatibility\.md"):
        _ = (getattr(tf, path) if path else tf).nothing


def test_so_does_one_in_a_namespace_that_was_imported_by_name(python):
    program = "import numbatf.math; numbatf.math.nothing"
    assert "compatibility.md" in python("-c", program, check=False).stderr


def test_each_api_has_its_own_names():
    assert places.exists(Place(1, ""), ["contrib", "rnn", "GRUCell", "call"]) == 4
    assert places.exists(Place(2, ""), ["contrib", "rnn"]) == 0
    assert places.exists(Place(2, ""), ["placeholder"]) == 0
    assert places.exists(Place(2, ""), ["compat", "v1", "placeholder"]) == 3


def test_an_unknown_api_is_refused():
    with pytest.raises(ValueError, match="1 or 2"):
        tf.install_as_tensorflow(api=3)


def test_tensorflow_2_and_keras(python):
    program = """
import numbatf
numbatf.install_as_tensorflow(api=2)
import keras, tensorflow as tf, tensorflow.compat.v1 as v1, tf_keras.layers
from keras.layers.core import Flatten
from tensorflow.keras import *
from tensorflow.python.keras.models import Sequential
assert tf.__version__.startswith("2.") and v1.__version__ == tf.__version__
assert tf.add(1, 2).numpy() == 3 and not hasattr(tf, "Session") and v1.Session is numbatf.Session
assert Flatten is layers.Flatten is tf_keras.layers.Flatten and Sequential is keras.Sequential
"""
    python("-c", program)


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    from numbatf.python.lib.io import file_io

    path = str(tmp_path / "state")
    file_io.atomic_write_string_to_file(path, "first")
    with pytest.raises(tf.errors.AlreadyExistsError):
        file_io.atomic_write_string_to_file(path, "second", overwrite=False)
    assert file_io.read_file_to_string(path) == "first"
    assert file_io.list_directory(str(tmp_path)) == ["state"]
