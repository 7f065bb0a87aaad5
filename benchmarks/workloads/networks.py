"""Training steps of a ResNet-20 and of a gradient-penalty GAN, on 32x32 images in batches of 32.

They use slim and tf.layers where those exist. TensorFlow 2 has neither, and gets the same ops and
variables from the few lines of tf.nn that stand in for them here.
"""

import itertools

import numpy as np

from benchmarks.workloads import Workload
from benchmarks.workloads._sizes import Sizes

DECAY, MOMENTUM, EPSILON = 1e-4, 0.9, 1e-3
(BATCH,) = Sizes().about(32)
BLOCKS = [(16, 1)] * 3 + [(width, stride) for width in (32, 64) for stride in (2, 1, 1)]
NOISE, WIDTHS = 128, (32, 64, 128)


class _Weights:
    """Seeded kernels, which each library asks for in the same order."""

    def __init__(self):
        self.random = np.random.RandomState(0)

    def __call__(self, *shape):
        limit = (3 / np.prod(shape[:-1])) ** 0.5
        return self.random.uniform(-limit, limit, shape).astype("float32")

    def initializer(self, tf):
        return lambda shape, dtype=None, partition_info=None: tf.constant(self(*shape))


def _batches(*makers):
    random = np.random.RandomState(1)
    return itertools.cycle([[make(random) for make in makers] for _ in range(8)])


def _uniform(low, *shape):
    return lambda random: random.uniform(low, 1, (BATCH,) + shape).astype("float32")


def _labelled_images():
    return _batches(_uniform(-1, 32, 32, 3), lambda random: random.randint(0, 10, BATCH))


def _gan_inputs():
    return _batches(_uniform(-1, 32, 32, 3), _uniform(-1, NOISE), _uniform(0, 1, 1, 1))


def _kernel(tf, start, shape, regularizer=None):
    return tf.get_variable("kernel", shape, initializer=start, regularizer=regularizer)


def _bias(tf, x):
    return tf.nn.bias_add(
        x, tf.get_variable("bias", x.shape[-1:], initializer=tf.zeros_initializer())
    )


def _plain_conv(tf, start, x, depth, size, stride, regularizer=None):
    kernel = _kernel(tf, start, [size, size, int(x.shape[-1]), depth], regularizer)
    return tf.nn.conv2d(x, kernel, [1, stride, stride, 1], "SAME")


def _plain_dense(tf, start, x, units, name):
    with tf.variable_scope(name):
        return _bias(tf, tf.matmul(x, _kernel(tf, start, [int(x.shape[-1]), units])))


def _plain_batch_norm(tf, x, training):
    gamma, beta, mean, variance = (
        tf.get_variable(
            name,
            x.shape[-1:],
            initializer=tf.constant_initializer(value),
            trainable=name in ("gamma", "beta"),
        )
        for name, value in [("gamma", 1), ("beta", 0), ("mean", 0), ("variance", 1)]
    )

    def learn():
        return tf.nn.fused_batch_norm(x, gamma, beta, epsilon=EPSILON)

    def recall():
        return tf.nn.fused_batch_norm(x, gamma, beta, mean, variance, EPSILON, is_training=False)

    y, *moments = learn() if training is True else tf.cond(training, learn, recall)
    for average, moment in zip([mean, variance], moments):
        tf.add_to_collection("update_ops", tf.assign_sub(average, (average - moment) * 0.1))
    return y


def _resnet_layers(tf, training):
    """A convolution with batch norm, and the last layer."""
    start = _Weights().initializer(tf)
    if hasattr(tf, "contrib"):
        slim = tf.contrib.slim
        shared = {"activation_fn": None, "weights_initializer": start}
        norm = {"is_training": training, "decay": 0.9, "scale": True}
        return (
            lambda x, *shape: slim.conv2d(
                x,
                *shape,
                normalizer_fn=slim.batch_norm,
                normalizer_params=norm,
                weights_regularizer=slim.l2_regularizer(DECAY),
                **shared,
            ),
            lambda x: slim.fully_connected(x, 10, **shared),
        )

    def conv(x, *shape):
        with tf.variable_scope(None, "conv"):
            y = _plain_conv(tf, start, x, *shape, regularizer=lambda w: DECAY * tf.nn.l2_loss(w))
            return _plain_batch_norm(tf, y, training)

    return conv, lambda x: _plain_dense(tf, start, x, 10, "logits")


def resnet_step(tf, session, fed_flag=False):
    images, labels = tf.placeholder(tf.float32, [None, 32, 32, 3]), tf.placeholder(tf.int64, [None])
    training = tf.placeholder(tf.bool, []) if fed_flag else True
    conv, head = _resnet_layers(tf, training)
    x = tf.nn.relu(conv(images, 16, 3, 1))
    for depth, stride in BLOCKS:
        shortcut = x if stride == 1 else conv(x, depth, 1, stride)
        x = tf.nn.relu(conv(tf.nn.relu(conv(x, depth, 3, stride)), depth, 3, 1) + shortcut)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, head(tf.reduce_mean(x, [1, 2])))
    with tf.control_dependencies(tf.get_collection("update_ops")):
        step = tf.train.MomentumOptimizer(0.01, MOMENTUM).minimize(tf.losses.get_total_loss())
    session.run(tf.global_variables_initializer())
    batches, mode = _labelled_images(), {training: True} if fed_flag else {}
    return lambda: session.run(
        [loss, step], {**dict(zip([images, labels], next(batches))), **mode}
    )[0]


def _torch_kernel(torch, weights, *shape):
    kernel = torch.tensor(weights(*shape)).permute(3, 2, 0, 1)
    return kernel.contiguous(memory_format=torch.channels_last).requires_grad_()


def _torch_conv(torch, x, kernel, bias, stride):
    """With TensorFlow's padding, whose odd row and column come last."""
    padding = kernel.shape[-1] - stride
    if padding > 0 and padding % 2:
        x = torch.nn.functional.pad(x, (0, 1, 0, 1))
    return torch.nn.functional.conv2d(x, kernel, bias, stride, max(padding, 0) // 2)


def torch_resnet_step(torch):
    weights, batches, kernels, others = _Weights(), _labelled_images(), [], []

    def conv(before, depth, size, stride):
        kernel = _torch_kernel(torch, weights, size, size, before, depth)
        norm = torch.nn.BatchNorm2d(depth, EPSILON)
        kernels.append(kernel)
        others.extend(norm.parameters())
        return lambda x: norm(_torch_conv(torch, x, kernel, None, stride))

    stem, blocks = conv(3, 16, 3, 1), []
    for depth, stride in BLOCKS:
        shortcut = torch.nn.Identity() if stride == 1 else conv(depth // 2, depth, 1, stride)
        blocks.append((shortcut, conv(depth // stride, depth, 3, stride), conv(depth, depth, 3, 1)))
    w, b = torch.tensor(weights(64, 10), requires_grad=True), torch.zeros(10, requires_grad=True)
    groups = [{"params": kernels, "weight_decay": DECAY}, {"params": others + [w, b]}]
    optimizer = torch.optim.SGD(groups, 0.01, MOMENTUM, fused=True)

    def step():
        images, labels = map(torch.from_numpy, next(batches))
        x = stem(images.permute(0, 3, 1, 2)).relu_()
        for shortcut, first, second in blocks:
            x = (second(first(x).relu_()) + shortcut(x)).relu_()
        loss = torch.nn.functional.cross_entropy(torch.addmm(b, x.mean((2, 3)), w), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def _gan_layers(tf):
    """A dense layer, and convolutions that halve and double the size: each (x, outputs, name)."""
    start = _Weights().initializer(tf)
    if hasattr(tf, "contrib"):
        made = tf.layers
        return (
            lambda x, n, name: made.dense(x, n, kernel_initializer=start, name=name),
            lambda x, n, name: made.conv2d(x, n, 4, 2, "same", kernel_initializer=start, name=name),
            lambda x, n, name: made.conv2d_transpose(
                x, n, 4, 2, "same", kernel_initializer=start, name=name
            ),
        )

    def down(x, n, name):
        with tf.variable_scope(name):
            return _bias(tf, _plain_conv(tf, start, x, n, 4, 2))

    def up(x, n, name):
        _, size, _, depth = x.shape.as_list()
        with tf.variable_scope(name):
            kernel, shape = _kernel(tf, start, [4, 4, n, depth]), [BATCH, 2 * size, 2 * size, n]
            return _bias(tf, tf.nn.conv2d_transpose(x, kernel, shape, [1, 2, 2, 1], "SAME"))

    return lambda x, n, name: _plain_dense(tf, start, x, n, name), down, up


def gan_step(tf, session):
    """One step of the critic and then one of the generator."""
    dense, down, up = _gan_layers(tf)
    shapes = [(32, 32, 3), (NOISE,), (1, 1, 1)]
    inputs = real, noise, mix = [tf.placeholder(tf.float32, (BATCH,) + shape) for shape in shapes]
    with tf.variable_scope("generator"):
        x = tf.reshape(dense(noise, 16 * WIDTHS[-1], "seed"), [BATCH, 4, 4, WIDTHS[-1]])
        for depth in WIDTHS[-2::-1] + (3,):
            x = up(tf.nn.relu(x), depth, f"up{depth}")
        fake = tf.tanh(x)

    def critic(x):
        with tf.variable_scope("critic", reuse=tf.AUTO_REUSE):
            for depth in WIDTHS:
                x = tf.nn.leaky_relu(down(x, depth, f"down{depth}"))
            return dense(tf.reshape(x, [BATCH, -1]), 1, "score")

    between = real + mix * (fake - real)
    slopes = tf.sqrt(tf.reduce_sum(tf.gradients(critic(between), between)[0] ** 2, [1, 2, 3]))
    fooled = tf.reduce_mean(critic(fake))
    losses = fooled - tf.reduce_mean(critic(real)) + 10 * tf.reduce_mean((slopes - 1) ** 2), -fooled
    steps = [
        tf.train.AdamOptimizer(1e-4, 0.5, 0.9).minimize(
            loss, var_list=tf.trainable_variables(scope)
        )
        for loss, scope in zip(losses, ["critic", "generator"])
    ]
    session.run(tf.global_variables_initializer())
    batches = _gan_inputs()

    def step():
        feeds = dict(zip(inputs, next(batches)))
        loss = session.run([losses[0], steps[0]], feeds)[0]
        session.run(steps[1], {noise: feeds[noise]})
        return loss

    return step


def torch_gan_step(torch):
    functional, weights, batches = torch.nn.functional, _Weights(), _gan_inputs()

    def dense(before, units):
        return torch.tensor(weights(before, units), requires_grad=True), torch.zeros(
            units, requires_grad=True
        )

    def conv(first, second, outputs):
        return _torch_kernel(torch, weights, 4, 4, first, second), torch.zeros(
            outputs, requires_grad=True
        )

    pairs = list(zip((3,) + WIDTHS, WIDTHS))
    seed, ups = dense(NOISE, 16 * WIDTHS[-1]), [conv(a, b, a) for a, b in pairs[::-1]]
    downs, score = [conv(a, b, b) for a, b in pairs], dense(16 * WIDTHS[-1], 1)
    groups = [[p for layer in layers for p in layer] for layers in (downs + [score], [seed] + ups)]
    optimizers = [torch.optim.Adam(group, 1e-4, (0.5, 0.9), fused=True) for group in groups]

    def generator(noise):
        x = torch.addmm(seed[1], noise, seed[0]).view(BATCH, 4, 4, -1).permute(0, 3, 1, 2)
        for kernel, bias in ups:
            x = functional.conv_transpose2d(x.relu(), kernel, bias, 2, 1)
        return x.tanh()

    def critic(x):
        for kernel, bias in downs:
            x = functional.leaky_relu(_torch_conv(torch, x, kernel, bias, 2), 0.2)
        return torch.addmm(score[1], x.permute(0, 2, 3, 1).flatten(1), score[0])

    def descend(at, loss):
        optimizers[at].zero_grad()
        loss.backward(inputs=groups[at])
        optimizers[at].step()

    def step():
        real, noise, mix = map(torch.from_numpy, next(batches))
        real = real.permute(0, 3, 1, 2)
        with torch.no_grad():
            fake = generator(noise)
        between = (real + mix * (fake - real)).requires_grad_()
        (slopes,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
        penalty = (slopes.square().sum((1, 2, 3)).sqrt() - 1).square().mean()
        loss = critic(fake).mean() - critic(real).mean() + 10 * penalty
        descend(0, loss)
        descend(1, -critic(generator(noise)).mean())
        return loss.item()

    return step


def _workload(name, build, twin):
    return Workload(
        f"{name}, batch {BATCH}", build, twin, lambda step: [step() for _ in range(3)], 5e-3
    )


WORKLOADS = [
    _workload("ResNet-20 step", resnet_step, torch_resnet_step),
    _workload(
        "ResNet-20 step with a fed is_training",
        lambda tf, session: resnet_step(tf, session, True),
        torch_resnet_step,
    ),
    _workload("gradient-penalty GAN step", gan_step, torch_gan_step),
]
