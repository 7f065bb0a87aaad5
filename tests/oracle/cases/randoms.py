"""Random streams."""

from tests.oracle.harness import fails, program


def twice(tf, tensors):
    with tf.Session() as session:
        return [session.run(tensors), session.run(tensors)]


@program
def streams(tf):
    tf.set_random_seed(7)
    makers = tf.random_uniform, tf.random_normal, tf.truncated_normal
    dtypes = tf.float32, tf.float64
    return twice(tf, [make([3, 67], dtype=dtype, seed=5) for make in makers for dtype in dtypes])


@program
def long_streams(tf):
    makers = tf.random_uniform, tf.random_normal, tf.truncated_normal
    return twice(tf, [make([200003], seed=2**40)[::1001] for make in makers])


@program
def options(tf):
    return twice(
        tf,
        [
            tf.random_uniform([9], -3, 5, seed=1),
            tf.random_uniform([9], -3, 5, tf.int32, seed=1),
            tf.random_uniform([9], 0, 2**40, tf.int64, seed=1),
            tf.random_uniform([9], dtype=tf.float16, seed=1),
            tf.random_normal([], 10, 0.5, seed=0),
            tf.random_normal([0], seed=0),
        ],
    )


@program
def graph_seed_alone(tf):
    tf.set_random_seed(1)
    first = tf.Variable(tf.truncated_normal([2, 3], stddev=0.1))
    hidden = tf.nn.relu(tf.matmul(tf.placeholder(tf.float32, [None, 2]), first) + tf.zeros([3]))
    second = tf.Variable(tf.random_uniform([3], -1, 1))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run([first, second]), hidden.name


fails("no maxval", lambda tf: tf.random_uniform([1], dtype=tf.int32))
fails("empty range", lambda tf: twice(tf, tf.random_uniform([1], 3, 3, tf.int32)))
