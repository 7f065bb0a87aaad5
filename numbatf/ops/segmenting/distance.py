"""Edit distance between sparse sequences."""

from typing import Any

import numpy as np

import numbatf_kernels
from numbatf import ops
from numbatf.graph import sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.segmenting.common import thread_limit

__all__ = ["edit_distance"]

EDIT_DISTANCE = Op(
    "EditDistance",
    "hypothesis_indices: int64, hypothesis_values: T, hypothesis_shape: int64, "
    "truth_indices: int64, truth_values: T, truth_shape: int64 -> float32",
    attrs={"normalize": True},
    static=["hypothesis_shape", "truth_shape"],
).no_gradient()


@EDIT_DISTANCE.shape
def _(*inputs: Any) -> Shape:
    hypothesis: Static = inputs[2]
    truth: Static = inputs[5]
    if hypothesis.value is None or truth.value is None:
        return None
    sizes.merge(hypothesis.shape, truth.shape, "The ranks of the hypothesis and the truth,")
    return tuple(np.maximum(hypothesis.value, truth.value).reshape(-1)[:-1].tolist())


@EDIT_DISTANCE.host
def _(*arrays: np.ndarray, normalize: bool, context: Context) -> np.ndarray:
    limit, gpu = thread_limit(context), getattr(context, "gpu", None)
    return numbatf_kernels.edit_distance(
        arrays[:3], arrays[3:], normalize, thread_limit=limit, device=gpu
    )


def edit_distance(
    hypothesis: Any, truth: Any, normalize: bool = True, name: str | None = "edit_distance"
) -> Tensor:
    """The Levenshtein distance between each pair of sequences, which run along the last axis.

    `normalize` divides it by the length of the truth.
    """
    parts = []
    for what, sparse in ("hypothesis", hypothesis), ("truth", truth):
        if not isinstance(sparse, ops.SparseTensor | ops.SparseTensorValue):
            raise TypeError(f"the {what} must be a SparseTensor, not {sparse!r}")
        parts += [sparse.indices, sparse.values, sparse.dense_shape]
    return EDIT_DISTANCE(*parts, normalize=bool(normalize), name=name)
