"""Random draws. NumPy has other generators, so these check what holds of any draw."""

import numpy as np

import numbatf as tf
from tests.generated.cases import Holds, assert_same, family


@family
def streams(p):
    """A shorter draw is the start of a longer one."""
    (count,), dtype = p.shape(1), p.variant("float32", "float64")
    draw = p.pick(tf.random.stateless_uniform, tf.random.stateless_normal)
    seed = p.indices([2], 1 << 30, strays=False)

    def check(found, seed):
        assert_same(found[0], found[1][:count])
        assert (np.abs(found[1]) < (1 if draw is tf.random.stateless_uniform else 9)).all()

    return [draw([n], seed, dtype=dtype) for n in (count, count + p.number(1, 70))], Holds(check)


@family
def shuffles(p):
    def check(found, x):
        assert sorted(found.tolist()) == sorted(x.tolist())

    return tf.random.shuffle(p.array(p.shape(p.number(1, 2), 130), "int32"), 1), Holds(check)


@family
def categories(p):
    rows, classes, count = p.shape(3, 400, False)

    def logits():
        x = np.where(p.random.random((rows, classes)) < 0.5, p.pick(-np.inf, np.nan), 0)
        x[:, p.number(0, classes - 1)] = 1
        return x

    def check(found, x):
        assert (found >= 0).all() and np.isfinite(np.take_along_axis(x, found, 1)).all()

    x = p.fed((rows, classes), p.variant("float32", "float64"), logits)
    return tf.random.categorical(x, count, seed=1), Holds(check)


@family
def gamma_and_poisson(p):
    shape, count = p.shape(1, 20), p.number(0, 5)
    x = p.fed(shape, "float32", lambda: 10 ** p.random.uniform(-2, 4, shape))
    gamma = tf.random.gamma([count], x, seed=1)

    def check(found, x):
        for draws in found[:2]:
            assert draws.shape == (count, *shape) and (draws >= 0).all()
            assert (np.abs(draws - x) < 40 + 10 * np.sqrt(x)).all()
        assert (found[1] % 1 == 0).all() and (found[2] >= 0).all()

    return [gamma, tf.random.poisson(x, [count], seed=1), *tf.gradients(gamma, x)], Holds(check)


@family
def candidates(p):
    (limit,), is_unique = p.shape(1, may_be_empty=False), p.flag()
    count, labels = (
        p.number(1, min(limit, 20)),
        p.indices((p.number(1, 4), 1), limit, "int64", False),
    )
    sampler = p.pick(tf.nn.uniform_candidate_sampler, tf.nn.log_uniform_candidate_sampler)

    def check(found, labels):
        drawn = found[0].tolist()
        assert len(drawn) == count and set(drawn) <= set(range(limit)) and (found[2] > 0).all()
        assert not is_unique or len(set(drawn)) == count

    return list(sampler(labels, 1, count, is_unique, limit, 1)), Holds(check)


@family
def shuffled_datasets(p):
    x, window = p.array(p.shape(1, may_be_empty=False), "int32"), p.number(1, 70)
    shuffled = tf.data.Dataset.from_tensor_slices(x).shuffle(window, 1).batch(200)

    def check(found, x):
        assert_same(np.sort(found), np.sort(x))

    return tf.data.experimental.get_single_element(shuffled), Holds(check)
