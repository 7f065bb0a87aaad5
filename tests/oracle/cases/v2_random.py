"""Generators and stateless random ops, which give TensorFlow's very numbers."""

from tests.oracle.cases.v2_arrays import slopes
from tests.oracle.harness import eager, f32, raised

SEED = [7, 11]


@eager
def generator(tf):
    source = tf.random.Generator.from_seed(1234)
    return [
        source.normal([2, 3], 1, 2),
        source.uniform([3], -1, 1, tf.float64),
        source.uniform([], 0, 10, tf.int32),
        source.truncated_normal([5]),
        source.uniform_full_int([2]),
        source.make_seeds(2),
        [part.normal([2]) for part in source.split(2)],
        source.skip(3),
        source.state,
        source.key,
        source.algorithm,
    ]


@eager
def generator_in_a_function(tf):
    source = tf.random.Generator.from_key_counter(5, [1, 2], "philox")
    draw = tf.function(lambda: [source.normal([2]), source.normal([2])])
    first, second = draw(), draw()
    source.reset_from_seed(2**70 + 3)
    return first, second, tf.random.Generator(copy_from=source).uniform([2]), draw()


eager("states", lambda tf: [tf.random.create_rng_state(seed, "philox") for seed in (-1, [1, 2])])
eager("split", lambda tf: [tf.random.split(SEED, 3), tf.random.fold_in(SEED, 5)])
eager("full_range", lambda tf: tf.random.stateless_uniform([3], SEED, None, None, tf.int64))
eager("philox", lambda tf: tf.random.stateless_normal([3], SEED, alg="philox"))
eager("shuffle", lambda tf: tf.random.experimental.stateless_shuffle(tf.range(9), SEED))
eager("poisson", lambda tf: tf.random.stateless_poisson([3, 2], SEED, [2.0, 30]))
eager("poisson_order", lambda tf: tf.random.poisson([2], [1.0, 2, 3]).shape)
eager("bad_seed", lambda tf: raised(lambda: tf.random.stateless_normal([3], [1, 2, 3])))
eager(
    "gamma",
    lambda tf: slopes(tf, lambda x: tf.random.stateless_gamma([3, 2], SEED, x, 2.0), f32([0.5, 4])),
    10,
)


@eager
def global_seed(tf):
    tf.random.set_seed(5)
    found = tf.random.uniform([2]), tf.random.normal([2]), tf.nn.dropout(tf.ones([8]), 0.5)
    tf.random.set_seed(None)
    return found
