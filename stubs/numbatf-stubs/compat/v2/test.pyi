# Written by `python -m tools.stubs`.
"""tf.test, as TensorFlow 2 has it."""
from numbatf.cluster.server import create_local_cluster as create_local_cluster
from numbatf.support.test_case import TestCase as TestCase
from numbatf.support.testing import Benchmark as Benchmark
from numbatf.support.testing import benchmark_config as benchmark_config
from numbatf.support.testing import gpu_device_name as gpu_device_name
from numbatf.support.testing import is_built_with_cuda as _is_built_with_gpu_support
from numbatf.support.testing import is_built_with_cuda as is_built_with_cuda
from numbatf.support.testing import is_built_with_rocm as is_built_with_rocm
from numbatf.support.testing import is_gpu_available as is_gpu_available
from numbatf.support.testing import main as main
from numbatf.version2.testing import assert_equal_graph_def as assert_equal_graph_def
from numbatf.version2.testing import compute_gradient as compute_gradient
from numbatf.version2.testing import is_built_with_xla as is_built_with_xla
is_built_with_gpu_support = _is_built_with_gpu_support
