"""tf.image: decoding, augmenting, resizing within a training step, and detection's ops."""

import itertools

import numpy as np

from benchmarks.workloads import Workload, fed
from benchmarks.workloads.segments import distinct


def photo(height, width, random):
    """Smooth shapes under a little noise, which compress about as a photograph does."""
    y, x = np.mgrid[:height, :width] / 40
    waves = np.stack([np.sin(x + k) * np.cos(y * (k + 1)) for k in range(3)], -1)
    return (128 + 100 * waves + random.normal(0, 6, waves.shape)).clip(0, 255).astype("uint8")


def _files(name, encode, function, count=1):
    """`function(tf, file)` on each of `count` files of different sizes, by turns."""

    def build(tf, session):
        random, pixels = np.random.RandomState(0), tf.placeholder(tf.uint8, [None, None, 3])
        file, contents = getattr(tf.image, encode)(pixels), tf.placeholder(tf.string, [])
        sizes = [(375 - at % 50, 500 - at) for at in range(count)]
        files = itertools.cycle([session.run(file, {pixels: photo(*s, random)}) for s in sizes])
        result = function(tf, contents)
        return lambda: session.run(result, {contents: next(files)})

    return Workload(name, build)


def _for_inception(tf, file):
    image = tf.image.convert_image_dtype(tf.image.decode_jpeg(file, 3), tf.float32)
    return tf.image.resize_images(tf.image.central_crop(image, 0.875), [224, 224]) * 2


def _augmented(tf, image):
    image = tf.image.resize_image_with_crop_or_pad(image, 40, 40)
    image = tf.image.random_flip_left_right(tf.random_crop(image, [32, 32, 3], 1), 2)
    image = tf.image.random_contrast(tf.image.random_brightness(image, 0.2, 3), 0.5, 1.5, 4)
    return tf.image.per_image_standardization(image)


def _jittered(tf, image):
    image = tf.image.adjust_saturation(tf.image.flip_left_right(image) / 2, 1.3)
    return tf.image.adjust_contrast(tf.image.adjust_hue(image, 0.1), 0.8)


def _upsampling(method, mode):
    def function(tf, x):
        y = getattr(tf.image, "resize_" + method)(x, tf.shape(x)[1:3] * 2, mode != "nearest")
        return tf.gradients(tf.nn.l2_loss(y), x)[0]

    def twin(torch, x):
        x = x.permute(0, 3, 1, 2).requires_grad_()
        corners = None if mode == "nearest" else True
        y = torch.nn.functional.interpolate(x, scale_factor=2, mode=mode, align_corners=corners)
        return torch.autograd.grad(y, x, y)[0].permute(0, 2, 3, 1).detach()

    name = f"{mode} upsampling and its gradient"
    return fed(name, function, [(16, 32, 32, 64)], twin=twin, tolerance=1e-3)


def _boxes(*shape):
    def make(random, dtype):
        corners = random.uniform(0, 0.8, (*shape, 2))
        ends = corners + random.uniform(0.05, 0.2, corners.shape)
        return np.concatenate([corners, ends], -1).astype(dtype)

    return make


def _regions(tf, features, boxes):
    crops = tf.image.crop_and_resize(features, boxes, [0] * 128, [14, 14])
    return tf.gradients(tf.nn.l2_loss(crops), features)


def _shrinking(method):
    def function(tf, x):
        return tf.image.resize_images(x, [224, 224], getattr(tf.image.ResizeMethod, method))

    return fed(f"resize a photo, {method.lower()}", function, [(375, 500, 3)], "uint8")


def _ssim(tf, a, b):
    return tf.gradients(tf.reduce_sum(tf.image.ssim(a, b, 2.0)), a)


def _best(tf, boxes, scores):
    return tf.image.non_max_suppression(boxes, scores, 300, 0.7)


def _best_of_each(tf, boxes, scores):
    return tf.image.combined_non_max_suppression(boxes, scores, 100, 100, 0.5, 1.5)[1]


WORKLOADS = [
    _files("decode_jpeg", "encode_jpeg", lambda tf, file: tf.image.decode_jpeg(file, 3)),
    _files("decode_png", "encode_png", lambda tf, file: tf.image.decode_png(file, 3)),
    _files("decode_image", "encode_jpeg", lambda tf, file: tf.image.decode_image(file, 3)),
    _files("decode, crop and resize", "encode_jpeg", _for_inception),
    _files("decode, crop and resize, 200 sizes", "encode_jpeg", _for_inception, 200),
    fed("augment a small image", _augmented, [(32, 32, 3)], tolerance=1e-3),
    fed("flip and jitter colours", _jittered, [(224, 224, 3)], tolerance=1e-3),
    *map(_shrinking, ["BILINEAR", "NEAREST_NEIGHBOR", "BICUBIC", "AREA"]),
    _upsampling("nearest_neighbor", "nearest"),
    _upsampling("bilinear", "bilinear"),
    # TensorFlow 1.15's threads race where boxes overlap, so only the total is compared.
    fed(
        "crop_and_resize and its gradient",
        _regions,
        [(1, 38, 50, 256), _boxes(128)],
        answer=lambda step: step()[0].sum(),
        tolerance=0.02,
    ),
    fed("ssim and its gradient", _ssim, [(4, 128, 128, 3)] * 2, tolerance=1e-2),
    fed("non_max_suppression", _best, [_boxes(6000), distinct(6000)]),
    fed("combined_non_max_suppression", _best_of_each, [_boxes(2, 1917, 1), (2, 1917, 90)]),
]
