"""TensorFlow 2's API: `import numbatf.compat.v2 as tf`. It only re-exports."""

import typing as _typing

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
from numbatf.lazy import attach as _attach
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

if _typing.TYPE_CHECKING:
    from numbatf.compat.v2.later import *

# These namespaces are the same in both versions.
__getattr__, __dir__ = _attach(
    __name__,
    compat="numbatf.compat",
    errors="numbatf.errors",
    keras="numbatf.keras",
    nest="numbatf.nest",
)
