"""Indexing against NumPy, the older spellings, and what is done in place."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import numbatf as tf
from numbatf_kernels.cpu import sifting

SHAPES = arrays.array_shapes(min_dims=1, max_dims=3, max_side=5)
SEEDS = st.integers(0, 2**32 - 1)


def run(build, *inputs):
    with tf.Graph().as_default(), tf.Session() as session:
        feeds = {tf.placeholder(tf.as_dtype(x.dtype), x.shape): x for x in inputs}
        return session.run(build(*feeds), feeds)


def counting(shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@given(SEEDS, st.integers(0, 20_000), st.integers(1, 50_000), st.sampled_from([1, 2**12, 2**40]))
def test_distinct_values_are_numbered_as_they_appear(seed, size, spread, stride):
    x = np.random.default_rng(seed).integers(-spread, spread, size) * stride
    values, numbers = sifting.distinct(x, np.dtype(np.int32))
    assert values.tolist() == list(dict.fromkeys(x.tolist()))
    np.testing.assert_array_equal(values[numbers], x)


def test_each_nan_is_distinct():
    values, numbers = sifting.distinct(np.full(100_000, np.nan, np.float32), np.dtype(np.int32))
    assert np.isnan(values).all()
    np.testing.assert_array_equal(numbers, np.arange(100_000))


@given(arrays.arrays(bool, arrays.array_shapes(min_dims=1, max_dims=4, min_side=0)))
def test_coordinates(mask):
    np.testing.assert_array_equal(sifting.coordinates(mask), np.argwhere(mask))


@given(SEEDS, st.integers(0, 70), st.integers(0, 200), st.sampled_from(["left", "right"]))
def test_searchsorted(seed, length, count, side):
    random = np.random.default_rng(seed)
    row, values = np.sort(random.integers(0, 40, length)), random.integers(-2, 42, count)
    found = run(lambda *inputs: tf.searchsorted(*inputs, side), row, values)
    np.testing.assert_array_equal(found, np.searchsorted(row, values, side))


@given(SHAPES, st.sampled_from(["constant", "reflect", "symmetric"]), st.data())
def test_pad(shape, mode, data):
    widths = [st.integers(0, size - (mode == "reflect")) for size in shape]
    paddings = [data.draw(st.tuples(width, width)) for width in widths]
    x = counting(shape)
    np.testing.assert_array_equal(
        run(lambda x: tf.pad(x, paddings, mode), x), np.pad(x, paddings, mode)
    )


@given(SHAPES, st.data())
def test_slices_and_sliced_assignment(shape, data):
    key, x = data.draw(arrays.basic_indices(shape, allow_newaxis=True)), counting(shape)
    with tf.Graph().as_default(), tf.Session() as session:
        variable = tf.Variable(x)
        session.run(variable.initializer)
        np.testing.assert_array_equal(session.run(variable[key]), x[key])
        x[key] = -x[key]
        np.testing.assert_array_equal(session.run(variable[key].assign(-variable[key])), x)


@settings(max_examples=10)
@given(SEEDS, st.sampled_from([1, 3, 40]))
def test_repeated_rows_all_count(seed, width):
    random = np.random.default_rng(seed)
    indices, updates = random.integers(0, 9, (5000, 1)), random.integers(0, 9, (5000, width))
    expected = np.zeros((9, width), np.int64)
    np.add.at(expected, indices[:, 0], updates)
    found = run(lambda *inputs: tf.scatter_nd(*inputs, [9, width]), indices, updates)
    np.testing.assert_array_equal(found, expected)


def test_channels_first_blocks():
    x = counting((2, 4, 6, 3))
    first = run(lambda x: tf.space_to_depth(x, 2, data_format="NCHW"), x.transpose(0, 3, 1, 2))
    np.testing.assert_array_equal(
        first.transpose(0, 2, 3, 1), run(lambda x: tf.space_to_depth(x, 2), x)
    )
    back = run(lambda x: tf.depth_to_space(x, 2, data_format="NCHW"), first)
    np.testing.assert_array_equal(back.transpose(0, 2, 3, 1), x)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lambda x: tf.pack([x, -x]), lambda x: np.stack([x, -x])),
        (lambda x: tf.unpack(x), list),
        (lambda x: tf.select(x > 2, x, -x), lambda x: np.where(x > 2, x, -x)),
        (lambda x: tf.concat(1, [x, -x]), lambda x: np.hstack([x, -x])),
        (lambda x: tf.concat(concat_dim=1, values=[x, -x]), lambda x: np.hstack([x, -x])),
        (lambda x: tf.split(1, 2, x), lambda x: np.split(x, 2, 1)),
        (lambda x: tf.split(split_dim=1, num_split=2, value=x), lambda x: np.split(x, 2, 1)),
        (lambda x: tf.reverse(x, [False, True]), np.fliplr),
        (lambda x: tf.reverse(x, dims=np.array([True, False])), np.flipud),
    ],
)
def test_older_spellings(old, new):
    x = counting((2, 4))
    np.testing.assert_array_equal(run(old, x), new(x))


def test_a_scatter_that_fails_changes_nothing():
    x, at = tf.Variable([4, 6]), tf.placeholder(tf.int32, [2])
    with tf.Session() as session:
        session.run(x.initializer)
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[1\] = 2 is not in"):
            session.run(tf.scatter_add(x, at, 1), {at: [0, 2]})
        with pytest.raises(tf.errors.InvalidArgumentError, match="division by zero"):
            session.run(tf.scatter_div(x, [0, 1], at), {at: [2, 0]})
        assert session.run(x).tolist() == [4, 6]
