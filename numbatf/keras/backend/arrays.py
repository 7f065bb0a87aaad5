"""The backend's shapes, casts and rearrangements."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph.tensor import Tensor
from numbatf.keras.defaults import floatx, image_data_format
from numbatf.layers.geometry import channels_first
from numbatf.layers.specs import sizes_of
from numbatf.ops.pictures import resizing

__all__ = [
    "arange",
    "batch_flatten",
    "cast",
    "cast_to_floatx",
    "concatenate",
    "count_params",
    "dtype",
    "expand_dims",
    "flatten",
    "gather",
    "int_shape",
    "is_sparse",
    "ndim",
    "one_hot",
    "ones_like",
    "permute_dimensions",
    "repeat",
    "repeat_elements",
    "reshape",
    "resize_images",
    "resize_volumes",
    "reverse",
    "shape",
    "spatial_2d_padding",
    "spatial_3d_padding",
    "squeeze",
    "stack",
    "temporal_padding",
    "tile",
    "to_dense",
    "transpose",
    "zeros_like",
]

INTERPOLATIONS = (
    "area",
    "bicubic",
    "bilinear",
    "gaussian",
    "lanczos3",
    "lanczos5",
    "mitchellcubic",
    "nearest",
)


def layout(data_format: str | None) -> str:
    """Either "channels_first" or "channels_last". None stands for `image_data_format()`."""
    first = channels_first(image_data_format() if data_format is None else data_format)
    return "channels_first" if first else "channels_last"


def first_spatial_axis(data_format: str | None) -> int:
    """Where the axes of length, height or depth begin."""
    return 2 if layout(data_format) == "channels_first" else 1


def checked_interpolation(interpolation: str) -> str:
    """The name of a way to resize, in lower case."""
    if str(interpolation).lower() not in INTERPOLATIONS:
        raise ValueError(f"interpolation must be one of {INTERPOLATIONS}, not {interpolation!r}")
    return interpolation.lower()


def shape(x: Any) -> Tensor:
    """The shape, as a tensor."""
    return ops.shape(x)


def int_shape(x: Any) -> tuple[int | None, ...] | None:
    """The static shape, or None if not even the rank is known."""
    if isinstance(x.shape, tuple):
        return x.shape
    return None if x.shape.ndims is None else tuple(x.shape.as_list())


def ndim(x: Any) -> int | None:
    """The rank, if it is known."""
    sizes = int_shape(x)
    return None if sizes is None else len(sizes)


def dtype(x: Any) -> str:
    """The name of the dtype."""
    return x.dtype.base_dtype.name


def count_params(x: Any) -> int:
    """How many elements there are."""
    return x.shape.num_elements()


def cast(x: Any, dtype: Any) -> Tensor:
    """x in another dtype."""
    return ops.cast(x, dtype)


def cast_to_floatx(x: Any) -> Any:
    """A tensor, or else an array, of the default float type."""
    return ops.cast(x, floatx()) if ops.is_tensor(x) else np.asarray(x, floatx())


def is_sparse(tensor: Any) -> bool:
    """Whether it is a SparseTensor."""
    return isinstance(tensor, ops.SparseTensor)


def to_dense(tensor: Any) -> Any:
    """The dense form of a SparseTensor. Any other tensor is returned as it is."""
    return ops.sparse_tensor_to_dense(tensor) if is_sparse(tensor) else tensor


def concatenate(tensors: Sequence[Any], axis: int = -1) -> Any:
    """The tensors joined along `axis`. The result is sparse if they all are."""
    if all(map(is_sparse, tensors)):
        return ops.sparse_concat(axis, list(tensors))
    return ops.concat([to_dense(x) for x in tensors], axis)


def reshape(x: Any, shape: Any) -> Tensor:
    """The same elements in another shape."""
    return ops.reshape(x, shape)


def permute_dimensions(x: Any, pattern: Sequence[int]) -> Tensor:
    """x with its axes in another order."""
    return ops.transpose(x, pattern)


def transpose(x: Any) -> Tensor:
    """x with its axes in the opposite order."""
    return ops.transpose(x)


def gather(reference: Any, indices: Any) -> Tensor:
    """The rows at `indices`."""
    return ops.gather(reference, indices)


def expand_dims(x: Any, axis: int = -1) -> Tensor:
    """x with a new axis of size 1."""
    return ops.expand_dims(x, axis)


def squeeze(x: Any, axis: int) -> Tensor:
    """x without an axis of size 1."""
    return ops.squeeze(x, [axis])


def flatten(x: Any) -> Tensor:
    """The elements as a vector."""
    return ops.reshape(x, [-1])


def batch_flatten(x: Any) -> Tensor:
    """Each example as a vector."""
    return ops.reshape(x, ops.stack([-1, ops.reduce_prod(ops.shape(x)[1:])]))


def stack(x: Any, axis: int = 0) -> Tensor:
    """The tensors side by side, along a new axis."""
    return ops.stack(x, axis)


def tile(x: Any, n: Any) -> Tensor:
    """x repeated `n[axis]` times along each axis."""
    return ops.tile(x, [n] if isinstance(n, int) else n)


def reverse(x: Any, axes: Any) -> Tensor:
    """x backwards along one axis or several."""
    return ops.reverse(x, [axes] if isinstance(axes, int) else axes)


def repeat(x: Any, n: Any) -> Tensor:
    """A matrix [batch, depth] as [batch, n, depth]."""
    return ops.tile(ops.expand_dims(x, 1), ops.stack([1, n, 1]))


def repeat_elements(x: Any, rep: int, axis: int) -> Tensor:
    """Each element `rep` times in a row, along `axis`."""
    x = ops.convert_to_tensor(x)
    sizes, axis = sizes_of(x), axis % x.shape.ndims
    times = [rep if at == axis + 1 else 1 for at in range(len(sizes) + 1)]
    sizes[axis] *= rep
    return ops.reshape(ops.tile(ops.expand_dims(x, axis + 1), times), sizes)


def enlarged(x: Any, factors: Sequence[int], start: int) -> Tensor:
    """x with the elements repeated along each of the axes from `start` on."""
    for axis, factor in enumerate(factors, start):
        x = repeat_elements(x, factor, axis)
    return x


def resize_images(
    x: Any, height_factor: int, width_factor: int, data_format: str, interpolation: str = "nearest"
) -> Tensor:
    """Images made larger by whole factors."""
    x, start = ops.convert_to_tensor(x), first_spatial_axis(data_format)
    if checked_interpolation(interpolation) == "nearest":
        return enlarged(x, (height_factor, width_factor), start)
    height, width = sizes_of(x)[start : start + 2]
    images = ops.transpose(x, [0, 2, 3, 1]) if start == 2 else x
    size = [height * height_factor, width * width_factor]
    images = resizing.resize_v2(images, size, interpolation.lower())
    return ops.transpose(images, [0, 3, 1, 2]) if start == 2 else images


def resize_volumes(
    x: Any, depth_factor: int, height_factor: int, width_factor: int, data_format: str
) -> Tensor:
    """Volumes made larger by whole factors."""
    return enlarged(x, (depth_factor, height_factor, width_factor), first_spatial_axis(data_format))


def padded(x: Any, margins: Sequence[Sequence[int]], start: int) -> Tensor:
    """A batch with zeros around its spatial axes, which begin at `start`."""
    return ops.pad(x, [[0, 0]] * start + [list(pair) for pair in margins] + [[0, 0]] * (2 - start))


def temporal_padding(x: Any, padding: Any = (1, 1)) -> Tensor:
    """Sequences with zeros before and after."""
    return padded(x, [padding], 1)


def spatial_2d_padding(
    x: Any, padding: Any = ((1, 1), (1, 1)), data_format: str | None = None
) -> Tensor:
    """Images with zeros around them."""
    return padded(x, padding, first_spatial_axis(data_format))


def spatial_3d_padding(
    x: Any, padding: Any = ((1, 1), (1, 1), (1, 1)), data_format: str | None = None
) -> Tensor:
    """Volumes with zeros around them."""
    return padded(x, padding, first_spatial_axis(data_format))


def one_hot(indices: Any, num_classes: Any) -> Tensor:
    """A vector for each index, with a 1 in that place."""
    return ops.one_hot(indices, num_classes, axis=-1)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = "int32") -> Tensor:
    """The numbers from `start` to below `stop`, or from 0 to below `start`."""
    if stop is None and not ops.is_tensor(start):
        start = max(start, 0)
    return ops.cast(ops.range(start, stop, step, name="arange"), dtype)


def zeros_like(x: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Zeros in x's shape."""
    return ops.zeros_like(x, dtype, name)


def ones_like(x: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Ones in x's shape."""
    return ops.ones_like(x, dtype, name)


def aligned(mask: Any, x: Any) -> Tensor:
    """A mask of x's leading axes, with axes of size 1 for the rest."""
    mask = ops.convert_to_tensor(mask)
    for _ in range(x.shape.ndims - mask.shape.ndims):
        mask = ops.expand_dims(mask, -1)
    return mask
