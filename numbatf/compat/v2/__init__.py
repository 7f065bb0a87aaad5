"""tf.compat.v2: the names that work with TensorFlow 2's signatures. They build graphs."""

from numbatf.compat.v2 import image, math, nn, random
from numbatf.graph.dtypes import (
    bfloat16,
    bool,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
)
from numbatf.ops import add, cast, constant, divide, multiply, range, subtract
from numbatf.ops.version2 import (
    matmul,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
