"""Segments, sorting, searching and sifting."""

import numpy as np

import numbatf as tf
from tests.generated.cases import Holds, assert_same, family, within
from tests.generated.loops import UFUNCS

NUMBERS = "float32", "float32", "float64", "int32"


def by_segment(name, data, ids, count, empty):
    out = np.zeros((count, *data.shape[1:]), data.dtype)
    out[ids] = data if name in ("min", "max") else name == "prod"
    UFUNCS[name].at(out, ids, data)
    out[np.bincount(ids, minlength=count) == 0] = empty
    return out


@family
def sorted_segments(p):
    shape, name = p.shape(p.number(1, 3), 1000), p.variant("sum", "sum", "max", "min")
    data = p.array(shape, p.variant(*NUMBERS))
    ids = p.indices(shape[:1], p.number(1, 6), strays=False, tidy=np.sort)

    def reference(data, ids):
        return by_segment(name, data, ids, ids.max(initial=-1) + 1, 0)

    return getattr(tf, f"segment_{name}")(data, ids), reference


@family
def sparse_segments(p):
    shape, picks, count = p.shape(2, 1000, False), p.shape(1, 70, False), p.number(1, 9)
    data, rows = p.array(shape, p.variant(*NUMBERS[:3])), p.indices(picks, shape[0])
    ids = p.indices(picks, count, "int32", False, np.sort)

    def reference(data, rows, ids):
        return by_segment("sum", data[within(rows, shape[0])], ids, count, 0)

    return tf.sparse.segment_sum(data, rows, ids, num_segments=count), reference


@family
def unsorted_segments(p):
    shape, (count,), dtype = (
        p.shape(p.number(1, 3), 2000),
        p.shape(1, 70, False),
        p.variant(*NUMBERS),
    )
    name = p.variant("sum", "sum", "max")
    if p.random.random() < 0.05:  # enough rows for several copies of the result
        shape = p.number(9_000, 14_000), p.pick(3, 5)
    data, ids = p.array(shape, dtype), p.indices(shape[:1], count)
    empty = 0 if name == "sum" else tf.as_dtype(dtype).min

    def reference(data, ids):
        return by_segment(name, data[ids >= 0], within(ids[ids >= 0], count), count, empty)

    return getattr(tf, f"unsorted_segment_{name}")(data, ids, count), reference


@family
def repeated_rows(p):
    """An optimizer sums the gradients of a row that is named several times."""
    shape, picks = p.shape(2, 400, False), p.shape(1, 40, False)
    table, rows = p.variable(shape, "float32"), p.indices(picks, shape[0], strays=False)
    slopes = tf.IndexedSlices(p.array((*picks, shape[1]), "float32"), rows)
    optimizer = tf.train.AdagradOptimizer(1.0, 1.0)
    with tf.control_dependencies([optimizer.apply_gradients([(slopes, table)])]):
        result = table.read_value()
    p.resets = [variable.initializer for variable in optimizer.variables()]

    def reference(table, rows, slopes):
        total = by_segment("sum", slopes, rows, shape[0], 0)
        return table - total / np.sqrt(1 + total**2)

    return result, reference


@family
def top_k(p):
    shape = p.pick(
        p.shape(2, 600), p.shape(2, 600), (1, p.number(1, p.pick(300, 300, 3000, 40_000)))
    )
    k = min(p.pick(*p.shape(1), shape[1]), shape[1])

    def reference(x):
        order = np.argsort(-x, 1, kind="stable")[:, :k]
        return np.take_along_axis(x, order, 1), order

    return list(tf.nn.top_k(p.array(shape, p.variant(*NUMBERS, "int8")), k)), reference


@family
def in_top_k(p):
    (rows, length), k = p.shape(2, 600, False), p.number(1, 9)

    def reference(x, targets):
        own = x[np.arange(rows), targets.clip(0, length - 1), None]
        return ((x > own).sum(1) < k) & (targets >= 0) & (targets < length)

    return tf.nn.in_top_k(
        p.array((rows, length), "float32"), p.indices([rows], length), k
    ), reference


@family
def searches(p):
    (rows, length, count), side = p.shape(3, 400, False), p.pick("left", "right")
    dtype = p.variant(*NUMBERS)
    table = p.fed((rows, length), dtype, lambda: np.sort(p.data((rows, length), dtype)))

    def reference(table, x):
        below = np.less if side == "left" else np.less_equal
        return below(table[:, None], x[:, :, None]).sum(2)

    return tf.searchsorted(table, p.array((rows, count), dtype), side), reference


@family
def coordinates(p):
    return tf.where(p.array(p.shape(p.number(2, 4), 200), "bool")), np.argwhere


@family
def distinct(p):
    def check(found, x):
        assert found.y.tolist() == list(dict.fromkeys(x.tolist()))
        assert_same(found.y[found.idx], x)

    return tf.unique(p.array(p.shape(1), p.variant("int32", "int64", "float32"))), Holds(check)


@family
def partitions(p):
    shape, count = p.shape(2, 300), p.number(1, 6)
    parts = tf.dynamic_partition(
        p.array(shape, "float32"), p.indices(shape[:1], count, "int32"), count
    )
    return list(parts), lambda x, ids: [x[within(ids, count) == at] for at in range(count)]


@family
def histograms(p):
    def check(found, x):
        (value,) = tf.Summary.FromString(found).value
        counts = np.bincount(np.searchsorted(value.histo.bucket_limit, x.astype(float), "right"))
        assert counts.tolist() == value.histo.bucket[: len(counts)] and value.histo.num == len(x)

    shape, dtype = p.shape(1, may_be_empty=False), p.variant("float32", "float64")
    x = p.fed(
        shape, dtype, lambda: p.data(shape, dtype) * 10.0 ** p.random.integers(-40, 38, shape)
    )
    return tf.summary.histogram("x", x), Holds(check)
