"""Shuffles, categories, the gamma and Poisson distributions, stateless draws and candidates."""

import numpy as np

from tests.oracle.cases.randoms import twice
from tests.oracle.harness import INF, NAN, case, f32, fails, floats, i32, ints, program, strings

LOGITS = np.log(f32([[0.1, 0.2, 0.3, 0.4], [0.7, 0.1, 0.1, 0.1], [1, 1, 1, 1]]))
CLASSES = np.array([[0, 3], [7, 3], [19, 1]], np.int64)

case("shuffle", lambda tf, x: tf.random_shuffle(x, seed=3), floats(23, 2))
case("shuffle strings", lambda tf, x: tf.random.shuffle(x, 1), strings([b"a", b"", b"c", b"\0"]))
case("shuffle a scalar", lambda tf, x: tf.random_shuffle(x, seed=3), ints())
case("shuffle nothing", lambda tf, x: tf.random_shuffle(x, seed=3), ints(0, 3))
case("crop", lambda tf, x: tf.random_crop(x, [2, 3, 3], seed=4), floats(6, 7, 3))
case("crop too large", lambda tf, x: tf.random_crop(x, [7, 3], seed=4), floats(6, 7))
case("categorical", lambda tf, x: tf.random.categorical(x, 9, seed=5), LOGITS)
case("categorical int32", lambda tf, x: tf.random.categorical(x, 3, tf.int32, 5), floats(2, 50))
case("multinomial", lambda tf, x, n: tf.multinomial(x, n, seed=5), LOGITS.astype("d"), i32(6))
case(
    "impossible categories",
    lambda tf, x: tf.multinomial(x, 8, seed=1),
    f32([[-INF, 0, NAN, 0], [1000, -INF, 1000, 0]]),
)
case("no samples", lambda tf, x: tf.multinomial(x, 0, seed=1), LOGITS)
case("no classes", lambda tf, x: tf.multinomial(x, 2, seed=1), floats(2, 0))
case("logits of rank 1", lambda tf, x: tf.multinomial(x, 2, seed=1), floats(3))
case("gamma", lambda tf, a: tf.random_gamma([4], a, seed=2), f32([0.3, 1, 2.5, 40]))
case(
    "gamma with a rate",
    lambda tf, a, b: tf.random.gamma([2, 2], a, b, tf.float64, 2),
    np.array([[0.7], [3.0]]),
    np.array([1.0, 2.0, 5.0]),
)
case("poisson", lambda tf, rate: tf.random_poisson(rate, [5], seed=2), f32([0, 0.5, 7, 30, 900]))
case(
    "poisson int64",
    lambda tf, rate: tf.random.poisson(rate, [2, 3], tf.int64, 2),
    np.array([3.0, 55.0]),
)


@program
def second_draws(tf):
    return twice(
        tf,
        [
            tf.random_shuffle(tf.range(10), seed=1),
            tf.multinomial(LOGITS, 5, seed=1),
            tf.random_gamma([3], [0.5, 4.0], seed=1),
            tf.random_poisson([2.0, 20.0], [3], seed=1),
        ],
    )


@program(tolerance=10)
def gamma_gradient(tf):
    alpha, beta = tf.constant([0.2, 1.0, 3.0, 50.0]), tf.constant(2.0)
    samples = tf.random_gamma([6], alpha, beta, seed=9)
    return twice(tf, tf.gradients(samples, [alpha, beta]))


SEED = i32([7, -11])
for name in "uniform", "normal", "truncated_normal":
    for dtype in "float32", "float64":
        case(
            f"stateless {name} {dtype}",
            lambda tf, seed, name=name, dtype=dtype: getattr(tf.random, "stateless_" + name)(
                [3, 7], seed, 1, 3, getattr(tf, dtype)
            ),
            SEED,
        )
case(
    "stateless integers",
    lambda tf, seed: tf.random.stateless_uniform([9], seed, -3, 50, tf.int32),
    np.array([2**40, 5]),
)
case(
    "stateless categories", lambda tf, x, s: tf.random.stateless_categorical(x, 6, s), LOGITS, SEED
)
case(
    "stateless multinomial",
    lambda tf, x, s: tf.random.stateless_multinomial(x, 2, s, tf.int32),
    LOGITS,
    SEED,
)
case("a seed of three", lambda tf, seed: tf.random.stateless_normal([2], seed), i32([1, 2, 3]))

for name in "uniform", "log_uniform":
    for unique in False, True:
        case(
            f"{name} candidates, unique={unique}",
            lambda tf, x, name=name, unique=unique: getattr(tf.random, name + "_candidate_sampler")(
                x, 2, 8, unique, 20, seed=3
            ),
            CLASSES,
        )
case("all candidates", lambda tf, x: tf.random.all_candidate_sampler(x, 2, 20, True, 1), CLASSES)
case(
    "wrong num_true",
    lambda tf, x: tf.random.uniform_candidate_sampler(x, 3, 2, True, 20, 1),
    CLASSES,
)


@program
def candidates_drawn_twice(tf):
    return twice(
        tf, list(tf.random.log_uniform_candidate_sampler(CLASSES, 2, 5, True, 1000, seed=1))
    )


@program
def unigram_expectations(tf):
    """The weighted samplers draw other classes than TensorFlow's, but expect the same counts."""
    counts = list(range(1, 19))
    fixed = tf.random.fixed_unigram_candidate_sampler(
        CLASSES, 2, 4, False, 20, distortion=0.75, num_reserved_ids=2, unigrams=counts, seed=1
    )
    learned = tf.random.learned_unigram_candidate_sampler(CLASSES, 2, 4, False, 20, seed=1)
    return twice(tf, [fixed.true_expected_count, learned.true_expected_count])


fails(
    "too few classes",
    lambda tf: twice(tf, list(tf.random.uniform_candidate_sampler(CLASSES, 2, 30, True, 20))),
)
