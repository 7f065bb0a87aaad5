"""Building a graph and its gradient, without running it."""

from benchmarks.workloads import Workload

OPS_PER_LAYER = 5


def deep_graph(ops):
    def build(tf, session):
        def step():
            with tf.Graph().as_default():
                y = tf.placeholder(tf.float32, [4, 8])
                weights = [tf.placeholder(tf.float32, shape) for shape in ([8, 8], [8])]
                for _ in range(ops // OPS_PER_LAYER):
                    y = tf.tanh(tf.matmul(y, weights[0]) + weights[1]) * y + y
                gradients = tf.gradients(tf.reduce_sum(y), weights)
                return [size for gradient in gradients for size in gradient.shape.as_list()]

        return step

    return Workload(f"build {ops:,} ops and their gradient", build)


WORKLOADS = [deep_graph(10000), deep_graph(100000)]
