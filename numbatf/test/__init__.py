"""tf.test"""

from unittest import mock

from numbatf.cluster.server import create_local_cluster
from numbatf.support.gradient_check import compute_gradient, compute_gradient_error
from numbatf.support.test_case import TestCase
from numbatf.support.testing import (
    Benchmark,
    StubOutForTesting,
    assert_equal_graph_def,
    benchmark_config,
    get_temp_dir,
    gpu_device_name,
    is_built_with_cuda,
    is_built_with_rocm,
    is_gpu_available,
    main,
    test_src_dir_path,
)
from numbatf.support.testing import is_built_with_cuda as is_built_with_gpu_support
