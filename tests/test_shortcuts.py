"""Pictures of ever new sizes are resized without a plan, and with a plan's results."""

import numpy as np
import pytest

import numbatf as tf
from numbatf.ops.pictures import png
from numbatf.runtime import plan

RANDOM = np.random.default_rng(0)
PICTURES = [RANDOM.integers(0, 256, (12 + at, 40 - at, 3), np.uint8) for at in range(14)]


def resized(x):
    return tf.image.resize_images(x, [25, 27])


def strided(x):
    return resized(x[tf.newaxis, 1 : tf.shape(x)[0] - 2, ..., ::-1][0, :, ::2])


WAYS = {
    "plain": lambda x: resized(x) / 255 - 0.5,
    "scaled": lambda x: resized(tf.cast(x, tf.float32) / 255),
    "cropped": lambda x: resized(
        tf.image.central_crop(tf.image.convert_image_dtype(x, tf.float32), 0.875)
    ),
    "checked": lambda x: resized(tf.image.crop_to_bounding_box(x, 1, 2, tf.shape(x)[0] // 2, 9)),
    "strided": strided,
    "twice": lambda x: resized(x) * tf.Variable(2.0) + resized(x[2:]),
}


def run(way, pictures):
    with tf.Graph().as_default(), tf.Session() as session:
        file = tf.placeholder(tf.string, [])
        result = way(tf.image.decode_png(file, 3))
        session.run(tf.global_variables_initializer())
        for picture in pictures:
            yield session.run(result, {file: png.encode(picture, 0)})


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_new_sizes_need_no_plan_and_give_the_same_bits(way, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(plan, "_MANY_STAGES", len(PICTURES))
        expected = list(run(way, PICTURES))
    for at, found in enumerate(run(way, PICTURES)):
        np.testing.assert_array_equal(found, expected[at], strict=True)
        if at == plan._MANY_STAGES:
            monkeypatch.delattr(plan.Frontier, "plan")


@pytest.mark.parametrize(
    ("way", "message"),
    [
        (lambda x: resized(tf.slice(x, [0, 0, 0], [9, 9, -1])), "does not fit"),
        (lambda x: resized(tf.image.crop_to_bounding_box(x, 0, 0, 9, 9)), "height"),
        (lambda x: resized(x[5:]), "Cannot resize"),
    ],
)
def test_a_picture_that_is_too_small_gets_the_usual_error(way, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        list(run(way, [*PICTURES, PICTURES[0][:4]]))
