"""The few primitives that every op lowers to. All shapes here are fully known.

Building a value computes nothing, unless its inputs are small constants.
"""

from numbatf.ir.calls import call, matmul
from numbatf.ir.elementwise import apply, bitcast, cast, maximum, minimum, select
from numbatf.ir.folding import FOLD_LIMIT, NotKnownError, constant, evaluate, integers, known
from numbatf.ir.indexing import concatenate, empty, entries, gather, place, put, scatter, take
from numbatf.ir.reductions import reduce
from numbatf.ir.values import Value
from numbatf.ir.views import (
    broadcast,
    contiguous,
    full,
    holder,
    index,
    iota,
    reshape,
    transpose,
    view,
)

__all__ = [
    "FOLD_LIMIT",
    "NotKnownError",
    "Value",
    "apply",
    "bitcast",
    "broadcast",
    "call",
    "cast",
    "concatenate",
    "constant",
    "contiguous",
    "empty",
    "entries",
    "evaluate",
    "full",
    "gather",
    "holder",
    "index",
    "integers",
    "iota",
    "known",
    "matmul",
    "maximum",
    "minimum",
    "place",
    "put",
    "reduce",
    "reshape",
    "scatter",
    "select",
    "take",
    "transpose",
    "view",
]
