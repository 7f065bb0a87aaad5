"""Resizing, cropping, colours and boxes."""

import colorsys

import numpy as np
from scipy import ndimage

import numbatf as tf
from numbatf_kernels.cpu import affine
from tests.generated.cases import Holds, assert_same, family, within


def weights(positions, size):
    """The matrix that interpolates at `positions`."""
    return np.maximum(1 - np.abs(positions[..., None] - np.arange(size)), 0)


def resizing(shape, new):
    """The matrices that resize down and across."""
    pairs = zip(shape[1:3], new, strict=True)
    return [weights(np.minimum(np.arange(n) * old / n, old - 1), old) for old, n in pairs]


def images(p, dtype="float32"):
    shape = p.number(1, 2), p.number(1, 7), p.number(1, 19), p.pick(1, 2, 3, 3, 4, 5, 17)
    return p.array(shape, dtype), shape


@family
def resizes(p):
    dtype, new = p.variant("float32", "float32", "uint8"), (p.number(1, 9), p.number(1, 20))
    x, shape = images(p, dtype)
    down, across = resizing(shape, new)
    y = tf.image.resize_bilinear(x, new)

    def reference(x, dy=None):
        y = np.einsum("ih,bhjc->bijc", down, across @ x)
        return [y] if dy is None else [y, np.einsum("ih,biwc->bhwc", down, across.T @ dy)]

    if dtype == "uint8":
        return [y], reference
    return [y, *tf.gradients(y, x, p.array(y.shape.as_list(), dtype))], reference


@family
def resizes_of_any_shape(p):
    """After many shapes, a run resizes with no plan."""
    new, channels = (p.number(1, 6), p.number(1, 18)), p.pick(1, 3, 4, 17)
    x = p.fed(
        (1, None, None, channels),
        "uint8",
        lambda: p.data((1, p.number(1, 6), p.number(1, 20), channels), "uint8"),
    )

    def reference(x):
        down, across = resizing(x.shape, new)
        return np.einsum("ih,bhjc->bijc", down, across @ x)

    return tf.image.resize_bilinear(x, new), reference


@family
def crops(p):
    (x, shape), count, new = images(p), p.number(1, 3), (p.pick(2, 3, 5), p.pick(2, 3, 9, 17))
    boxes = p.fed((count, 4), "float32", lambda: p.data((count, 4), "float32") * 0.75 + 0.5)
    y = tf.image.crop_and_resize(x, boxes, p.indices([count], shape[0], "int32"), new)

    def reference(x, boxes, sources, dy):
        def matrix(axis):
            last = shape[axis + 1] - 1
            at = np.linspace(boxes[:, axis], boxes[:, axis + 2], new[axis], axis=1) * last
            return weights(at, last + 1) * ((at >= 0) & (at <= last))[..., None]

        down, across, dx = matrix(0), matrix(1)[:, None], np.zeros(shape)
        y = np.einsum("bih,bhjc->bijc", down, across @ x[within(sources, shape[0])])
        np.add.at(dx, sources, np.einsum("bih,biwc->bhwc", down, across.mT @ dy))
        return y, dx

    return [y, *tf.gradients(y, x, p.array(y.shape.as_list(), "float32"))], reference


@family
def colours(p):
    shape = (*p.shape(1, 40), 3)
    x = p.fed(shape, "float32", lambda: np.abs(p.data(shape, "float32")))
    hsv = tf.image.rgb_to_hsv(x)

    def reference(x):
        return np.reshape([colorsys.rgb_to_hsv(*pixel) for pixel in x.tolist()], shape), x

    return [hsv, tf.image.hsv_to_rgb(hsv)], reference


@family
def suppression(p):
    (count,), most, threshold = p.shape(1, 33), p.number(0, 20), p.pick(0.1234, 0.5432)

    def reference(boxes, scores):
        low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
        sides = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
        shared, areas, kept = sides.clip(0).prod(2), (high - low).prod(1), []
        clashes = shared > threshold * (areas[:, None] + areas - shared)
        for at in np.argsort(-scores):
            kept += [at] * (not clashes[at, kept].any())
        return np.array(kept[:most], int)

    boxes = p.array((count, 4), "float32")
    scores = p.fed([count], "float32", lambda: p.random.permutation(count))
    return tf.image.non_max_suppression(boxes, scores, most, threshold), reference


@family
def random_crops(p):
    def check(found, size, boxes):
        start, extent = found[0][:2], found[1][:2]
        assert (start >= 0).all() and (extent > 0).all() and (start + extent <= size[:2]).all()

    size, count = p.fed([3], "int32", lambda: p.random.integers(1, 50, 3)), p.number(1, 4)
    boxes = p.fed((1, count, 4), "float32", lambda: np.sort(p.random.random((1, count, 4))))
    return tf.image.sample_distorted_bounding_box(size, boxes, seed=1), Holds(check)


@family
def warps(p):
    def check(x, _, matrix):
        matrix, offset = 2 * matrix[:2], 4 * matrix[2]
        planes = [
            ndimage.affine_transform(plane, matrix, offset, order=1, mode="nearest")
            for plane in x.transpose(2, 0, 1)
        ]
        assert_same(affine.warp(x, matrix, offset, None), np.stack(planes, 2))

    x = p.array((p.number(1, 9), p.number(1, 9), p.number(1, 3)), "float32")
    p.array((3, 2), "float64")
    return x, Holds(check)
