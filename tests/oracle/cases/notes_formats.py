"""The notes' worked examples of devices and of a Session's configuration."""

from tests.oracle.harness import program


@program
def product_on_a_second_gpu(tf):
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as session:
        with tf.device("/gpu:1"):
            product = tf.matmul(tf.constant([[3.0, 3.0]]), tf.constant([[2.0], [2.0]]))
        return session.run(product), product.device


@program
def gpu_options(tf):
    config = tf.ConfigProto(gpu_options=tf.GPUOptions(per_process_gpu_memory_fraction=0.5))
    config.gpu_options.allow_growth = True
    with tf.Session(config=config) as session:
        return session.run(tf.constant(1) + 2), str(config)
