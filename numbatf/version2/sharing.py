"""Tensors to and from other libraries, as DLPack capsules."""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph.tensor import Tensor

_ON_HOST = 1, 0  # DLPack's kind and number of a device


class _Offer:
    """NumPy asks an object for a capsule, and takes no bare one."""

    def __init__(self, capsule: Any) -> None:
        self.capsule = capsule

    def __dlpack__(self, **options: Any) -> Any:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return _ON_HOST


def to_dlpack(tf_tensor: Any) -> Any:
    """A capsule with a copy of an eager tensor."""
    return np.array(tf_tensor).__dlpack__()


def from_dlpack(dlcapsule: Any) -> Tensor:
    """A tensor with a copy of what a capsule holds, which must be in the host's memory."""
    return ops.constant(np.from_dlpack(_Offer(dlcapsule)))
