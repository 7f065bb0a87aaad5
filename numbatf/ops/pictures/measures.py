"""How alike two images are, and how an image changes from pixel to pixel."""

import math
from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops.pictures.depths import convert_image_dtype
from numbatf.ops.pictures.framing import as_image, checked

__all__ = ["image_gradients", "psnr", "sobel_edges", "ssim", "ssim_multiscale", "total_variation"]


def _compared(a: Any, b: Any, max_val: Any) -> list[Tensor]:
    """Two images of one size, and their range, on float32's scale."""
    a, b = as_image(a, None), as_image(b, None)
    if a.sizes is not None and b.sizes is not None:
        sizes.merge(a.sizes[-3:], b.sizes[-3:], "The images' shapes")
    same = ops.reduce_all(ops.equal(ops.shape(a)[-3:], ops.shape(b)[-3:]))
    a = checked(a, (same, "The two images must have the same size and channels"))
    return [convert_image_dtype(x, dtypes.float32) for x in (a, b, ops.cast(max_val, a.dtype))]


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    with ops.name_scope(name, "PSNR", [a, b]):
        a, b, peak = _compared(a, b, max_val)
        error = ops.reduce_mean(ops.squared_difference(a, b), [-3, -2, -1])
        return ops.identity((2 * ops.log(peak) - ops.log(error)) * (10 / math.log(10)))


def _as_planes(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each as [1, height, width, images * channels], which fills a filter's vectors.

    Also gives the shape [..., channels] for a result with one number for each plane.
    """
    product = a * b
    shape = ops.shape(product)

    def planes(x: Tensor) -> Tensor:
        x = ops.reshape(ops.broadcast_to(x, shape), [-1, shape[-3], shape[-2], shape[-1]])
        return ops.reshape(ops.transpose(x, [1, 2, 0, 3]), [1, shape[-3], shape[-2], -1])

    return planes(a), planes(b), ops.concat([shape[:-3], shape[-1:]], 0)


def _similarity(*given: Any) -> list[Tensor]:
    """The means of `_local_similarity`, for each plane."""
    return [ops.reduce_mean(x, [0, 1, 2]) for x in _local_similarity(*given)]


def _local_similarity(
    a: Tensor, b: Tensor, peak: Tensor, size: Any, sigma: Any, k1: Any, k2: Any
) -> tuple[Tensor, Tensor]:
    """For each window, Wang et al.'s SSIM and its factor for contrast and structure."""
    fits = ops.reduce_all(ops.shape(a)[1:3] >= size)
    a = checked(a, (fits, "At each scale, the images must be at least filter_size high and wide"))
    offsets = ops.cast(ops.range(size), dtypes.float32) - ops.cast(size - 1, dtypes.float32) / 2
    bell = ops.softmax(-0.5 * ops.square(offsets / ops.cast(sigma, dtypes.float32)))
    means = ops.concat([a, b, a * b, a * a + b * b], 3)
    # A Gaussian window is one along the rows times one along the columns.
    for shape in [-1, 1, 1, 1], [1, -1, 1, 1]:
        weights = ops.tile(ops.reshape(bell, shape), [1, 1, ops.shape(means)[3], 1])
        means = ops.depthwise_conv2d_native(means, weights, [1, 1, 1, 1], "VALID")
    of_a, of_b, of_product, of_squares = ops.split(means, 4, 3)
    c1, c2 = ops.square(k1 * peak), ops.square(k2 * peak)
    product, squares = of_a * of_b, of_a * of_a + of_b * of_b
    luminance = (2 * product + c1) / (squares + c1)
    structure = (2 * (of_product - product) + c2) / (of_squares - squares + c2)
    return luminance * structure, structure


def ssim_map(img1: Any, img2: Any, max_val: Any, *options: Any) -> Tensor:
    """`ssim` for each place of the window: [..., rows, columns]."""
    a, b, peak = _compared(img1, img2, max_val)
    a, b, shape = _as_planes(a, b)
    each = ops.transpose(_local_similarity(a, b, peak, *options)[0][0], [2, 0, 1])
    return ops.reduce_mean(ops.reshape(each, ops.concat([shape, ops.shape(each)[1:]], 0)), -3)


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """The structural similarity of each pair of images, from -1 to 1."""
    with ops.name_scope(None, "SSIM", [img1, img2]):
        a, b, peak = _compared(img1, img2, max_val)
        a, b, shape = _as_planes(a, b)
        each, _ = _similarity(a, b, peak, filter_size, filter_sigma, k1, k2)
        return ops.reduce_mean(ops.reshape(each, shape), -1)


def _halved(planes: Tensor) -> Tensor:
    """A last odd row or column stands alone."""
    return ops.avg_pool(planes, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")


def ssim_multiscale(
    img1: Any,
    img2: Any,
    max_val: Any,
    power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """`ssim` over a scale for each of the `power_factors`, each half as large as the last."""
    with ops.name_scope(None, "MS-SSIM", [img1, img2]):
        a, b, peak = _compared(img1, img2, max_val)
        a, b, shape = _as_planes(a, b)
        total: Any = 1.0
        for at, power in enumerate(power_factors, 1):
            whole, structure = _similarity(a, b, peak, filter_size, filter_sigma, k1, k2)
            total *= ops.relu(whole if at == len(power_factors) else structure) ** power
            a, b = _halved(a), _halved(b)
        return ops.reduce_mean(ops.reshape(total, shape), -1)


def _steps(images: Tensor) -> tuple[Tensor, Tensor]:
    """The change to the next row, and to the next column."""
    down = images[..., 1:, :, :] - images[..., :-1, :, :]
    return down, images[..., 1:, :] - images[..., :-1, :]


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences between neighbouring pixels."""
    with ops.name_scope(name, "total_variation"):
        down, across = (ops.reduce_sum(abs(x), [-3, -2, -1]) for x in _steps(as_image(images)))
        return down + across


def _batch(image: Any) -> Tensor:
    image = ops.convert_to_tensor(image, name="image")
    sizes.with_rank(image.sizes, 4, "image")
    return image


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    """For a batch, the change to the next row and to the next column. The last of each is 0."""
    down, across = _steps(_batch(image))
    none, last = [0, 0], [0, 1]
    return ops.pad(down, [none, last, none, none]), ops.pad(across, [none, none, last, none])


def sobel_edges(image: Any) -> Tensor:
    """A batch under Sobel's vertical and horizontal filters, on a new last axis."""
    x = ops.pad(_batch(image), [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    down, across = x[:, 2:] - x[:, :-2], x[:, :, 2:] - x[:, :, :-2]
    down = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    return ops.stack([down, across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]], -1)
