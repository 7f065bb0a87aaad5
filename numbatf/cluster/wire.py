"""The form of a message between tasks: a JSON header, and then the bytes of some arrays."""

import itertools
import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf.graph import dtypes, errors

MOST_BYTES = 2**31 - 2**20
"""In one message. gRPC itself stops at 2 GiB."""
_ALIGNMENT = 16


def _raw(array: np.ndarray) -> Any:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def encode(header: dict[str, Any], arrays: Sequence[np.ndarray] = ()) -> bytes:
    """Strings go as their lengths, and then their bytes."""
    parts: list[Any] = []
    for array in arrays:
        if array.dtype.hasobject:
            texts = list(array.flat)
            parts += [_raw(np.array(list(map(len, texts)), np.int64)), b"".join(texts)]
        else:
            parts.append(_raw(array))
    kinds = [(dtypes.as_dtype(array.dtype).name, array.shape) for array in arrays]
    head = json.dumps([header, kinds]).encode()
    parts.insert(0, len(head).to_bytes(8, "little") + head)
    if (size := sum(map(len, parts)) + _ALIGNMENT * len(parts)) > MOST_BYTES:
        raise errors.ResourceExhaustedError(
            None,
            None,
            f"A message of {size:,} bytes is over the limit of {MOST_BYTES:,}. Spread the "
            "variables over more parameter servers.",
        )
    return b"".join([x for part in parts for x in (part, bytes(-len(part) % _ALIGNMENT))])


def decode(message: bytes) -> tuple[dict[str, Any], list[np.ndarray]]:
    """The arrays are read-only views of the message. One that is cut short is a ValueError."""
    at = 8 + int.from_bytes(message[:8], "little")
    header, kinds = json.loads(message[8:at])

    def take(dtype: np.dtype, count: int) -> np.ndarray:
        nonlocal at
        at += -at % _ALIGNMENT
        if not 0 <= count * dtype.itemsize <= len(message) - at:
            raise ValueError("the message is cut short")
        part = np.frombuffer(message, dtype, count, at)
        at += part.nbytes
        return part

    arrays = []
    for name, shape in kinds:
        dtype, count = dtypes.as_dtype(name), math.prod(map(int, shape))
        if dtype is dtypes.string:
            ends = [0, *itertools.accumulate(take(np.dtype(np.int64), count).tolist())]
            joined = take(np.dtype(np.uint8), ends[-1]).tobytes()
            texts = [joined[start:stop] for start, stop in itertools.pairwise(ends)]
            arrays.append(np.array(texts, object).reshape(shape))
        else:
            arrays.append(take(dtype.storage, count).reshape(shape))
    return header, arrays
