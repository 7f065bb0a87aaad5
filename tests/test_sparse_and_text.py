"""The sparse algorithms against dense NumPy, and the two regular expression engines."""

import numpy as np
import pytest
import re2
from hypothesis import given, settings
from hypothesis import strategies as st

import numbatf as tf
from numbatf.ops.sparsity import positions
from numbatf.ops.text import patterns
from numbatf_kernels import arrays
from numbatf_kernels.cpu import sparse

quick = settings(max_examples=30, deadline=None)
pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=20)


def matrix(rows):
    return np.array(rows, np.int64).reshape(-1, 2)


@quick
@given(pairs, st.sampled_from([1, 2**29, 2**60, -1]))
def test_ordering_is_stable_and_row_major(rows, scale):
    indices = matrix(rows) * scale
    _, order = positions.ordered(indices, np.arange(len(rows)))
    assert order.tolist() == np.lexsort(indices.T[::-1]).tolist()


@quick
@given(pairs, pairs)
def test_merging_gives_the_union(first, second):
    a, b = matrix(sorted(set(first))), matrix(sorted(set(second)))
    union, a_slots, b_slots = positions.merged(a, b)
    np.testing.assert_array_equal(union, matrix(sorted({*first, *second})))
    np.testing.assert_array_equal(union[a_slots], a)
    np.testing.assert_array_equal(union[b_slots], b)


@quick
@given(pairs, st.integers(1, 150), st.booleans())
def test_the_product_matches_a_dense_one_and_skips_strays(rows, width, transpose):
    random = np.random.default_rng(width)
    indices = matrix([(-1, 0), *rows, (0, 5), (5, 0), (0, -1)])
    values = random.integers(-9, 9, len(indices)).astype(np.float32)
    a, b = np.zeros((5, 5), np.float32), random.integers(-9, 9, (5, width)).astype(np.float32)
    np.add.at(a, tuple(matrix(rows).T), values[1:-3])
    product = arrays.run(product_of, [values, indices, b], (5, width), transpose)
    np.testing.assert_array_equal(product, (a.T if transpose else a) @ b)


def product_of(tape, values, indices, *rest):
    sparse.matmul(tape, indices, values, *rest)


def test_a_large_product():
    random = np.random.default_rng(0)
    a = random.integers(1, 9, (300, 200)) * (random.random((300, 200)) < 0.1)
    b = random.integers(-9, 9, (200, 70))
    with tf.Graph().as_default(), tf.Session():
        product = tf.sparse.matmul(tf.sparse.from_dense(np.float32(a)), np.float32(b)).eval()
    np.testing.assert_array_equal(product, a @ b)


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"ab-^.+[]&", "[^", r"\d", r"\W", r"\]", "[a-c]"]), max_size=5),
    st.text("abc1-^]&\n ", max_size=8),
)
def test_pythons_engine_is_used_only_where_it_agrees_with_re2(atoms, text):
    pattern = "".join(atoms).encode()
    try:
        _, plain = patterns._engines(pattern)
    except ValueError:
        with pytest.raises(re2.error):
            re2.compile(pattern)
        return
    if plain is not None:
        assert plain.sub(b"_", text.encode()) == re2.sub(pattern, b"_", text.encode())


@pytest.mark.parametrize("adjoint", [False, True])
def test_an_entry_that_was_not_retained_meets_nothing_in_a_product(adjoint):
    values, b = tf.constant([2.0, 3.0]), tf.constant([[1.0, 5.0], [np.inf, np.nan]])
    a = tf.sparse_retain(tf.SparseTensor([[0, 0], [1, 1]], values, [2, 2]), [True, False])
    y = tf.sparse_tensor_dense_matmul(a, tf.transpose(b) if adjoint else b, adjoint, adjoint)
    found = tf.Session().run([y, *map(tf.convert_to_tensor, tf.gradients(y, [values, b]))])
    assert y.shape == [2, 2]
    assert [x.tolist() for x in found] == [[[2, 10], [0, 0]], [6, 0], [[2, 2], [0, 0]]]
