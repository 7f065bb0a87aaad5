"""tf.test, as TensorFlow 2 has it."""

from numbatf.test import (
    Benchmark,
    TestCase,
    benchmark_config,
    create_local_cluster,
    gpu_device_name,
    is_built_with_cuda,
    is_built_with_gpu_support,
    is_built_with_rocm,
    is_gpu_available,
    main,
)
from numbatf.version2.testing import assert_equal_graph_def, compute_gradient, is_built_with_xla
