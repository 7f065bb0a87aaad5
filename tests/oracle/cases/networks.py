"""Whole networks made of layers, trained step for step from equal weights."""

from tests.oracle.harness import program
from tests.oracle.watching import collections, draw, start


def _resnet(tf, images, is_training):
    slim = tf.contrib.slim
    norm = {"is_training": is_training, "decay": 0.9, "scale": True}
    with tf.variable_scope("resnet"), slim.arg_scope(
        [slim.conv2d],
        normalizer_fn=slim.batch_norm,
        normalizer_params=norm,
        weights_regularizer=slim.l2_regularizer(1e-3),
    ):
        x = slim.conv2d(images, 4, 3, scope="stem")
        for number, (depth, stride) in enumerate([(4, 1), (8, 2)]):
            with tf.variable_scope(f"block{number}"):
                shortcut = (
                    x
                    if stride == 1
                    else slim.conv2d(x, depth, 1, stride, activation_fn=None, scope="shortcut")
                )
                x = slim.conv2d(slim.conv2d(x, depth, 3, stride), depth, 3, activation_fn=None)
                x = tf.nn.relu(x + shortcut)
        return slim.fully_connected(slim.flatten(slim.avg_pool2d(x, 4)), 3, None, scope="logits")


def _train_resnet(tf, is_training):
    images = tf.placeholder(tf.float32, [None, 8, 8, 3])
    logits = _resnet(tf, images, is_training)
    tf.losses.sparse_softmax_cross_entropy([0, 1, 2, 1, 0, 2], logits)
    loss = tf.losses.get_total_loss()
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.train.MomentumOptimizer(0.05, 0.9).minimize(
            loss, tf.train.get_or_create_global_step()
        )
    with tf.Session() as session:
        start(tf, session, 0.3)
        losses = [
            session.run([loss, step], {images: draw(str(n), 6, 8, 8, 3)})[0] for n in range(5)
        ]
        feeds = {images: draw("test", 2, 8, 8, 3)}
        if is_training is not True:
            feeds[is_training] = False
        return (
            collections(tf),
            losses,
            session.run(logits, feeds),
            session.run(tf.model_variables()),
        )


@program(tolerance=30)
def slim_resnet(tf):
    return _train_resnet(tf, True)


@program(tolerance=30)
def slim_resnet_with_a_training_flag(tf):
    return _train_resnet(tf, tf.placeholder_with_default(True, ()))


@program(tolerance=30)
def gradient_penalty_gan(tf):
    def critic(x):
        with tf.variable_scope("critic", reuse=tf.AUTO_REUSE):
            x = tf.layers.conv2d(x, 4, 3, 2, "same", activation=tf.nn.leaky_relu)
            x = tf.nn.leaky_relu(tf.contrib.layers.layer_norm(tf.layers.conv2d(x, 4, 3, 2, "same")))
            return tf.layers.dense(tf.layers.flatten(x), 1, use_bias=False)

    real, noise, mix = (
        tf.placeholder(tf.float32, [None, *shape]) for shape in [(8, 8, 1), (5,), (1, 1, 1)]
    )
    with tf.variable_scope("generator"):
        x = tf.reshape(tf.layers.dense(noise, 16, use_bias=False), [-1, 2, 2, 4])
        x = tf.nn.relu(tf.layers.batch_normalization(x, training=True))
        x = tf.layers.conv2d_transpose(x, 4, 3, 2, "same", activation=tf.nn.relu)
        fake = tf.layers.conv2d_transpose(x, 1, 3, 2, "same", activation=tf.tanh)
    between = real + mix * (fake - real)
    slopes = tf.sqrt(tf.reduce_sum(tf.square(tf.gradients(critic(between), between)[0]), [1, 2, 3]))
    fooled = tf.reduce_mean(critic(fake))
    losses = [
        fooled - tf.reduce_mean(critic(real)) + 10 * tf.reduce_mean((slopes - 1) ** 2),
        -fooled,
    ]
    steps = []
    for loss, scope in zip(losses, ["critic", "generator"]):
        with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS, scope)):
            # A large epsilon keeps Adam from blowing rounding errors up into whole steps.
            adam = tf.train.AdamOptimizer(0.01, 0.5, 0.9, 1e-3)
            steps.append(adam.minimize(loss, var_list=tf.trainable_variables(scope)))
    with tf.Session() as session:
        start(tf, session, 0.5)
        found = []
        for n in range(8):
            feeds = {
                real: draw(f"r{n}", 4, 8, 8, 1),
                noise: draw(f"z{n}", 4, 5),
                mix: draw(f"m{n}", 4, 1, 1, 1, low=0),
            }
            found.append(session.run([losses[n % 2], steps[n % 2]], feeds)[0])
        return collections(tf), found, session.run(tf.trainable_variables())
