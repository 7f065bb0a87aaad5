"""A physics-informed net, a small transformer and VGG-16's convolutions, from seeded weights."""

import numpy as np

from benchmarks.workloads import Workload, torch_descent, torch_filter, weights
from benchmarks.workloads._sizes import Sizes

RATE = 1e-3
about = Sizes().about


def _adam(tf, session, loss, feeds):
    fetches = [loss, tf.train.AdamOptimizer(RATE).minimize(loss)]
    session.run(tf.global_variables_initializer())
    return lambda: session.run(fetches, feeds)[0]


def _three_losses(step):
    return [step() for _ in range(3)]


# Burgers' equation, u_t + u u_x = VISCOSITY u_xx, solved by eight tanh layers of 20 units.
VISCOSITY, WIDTHS, (POINTS,) = 0.01 / np.pi, [2, *about(20) * 8, 1], about(10000)


def _burgers_data():
    random = np.random.RandomState(0)
    layers = [
        (weights(random, ins, outs), np.zeros(outs, "float32"))
        for ins, outs in zip(WIDTHS, WIDTHS[1:])
    ]
    x, t = (random.uniform(low, 1, (POINTS, 1)).astype("float32") for low in (-1, 0))
    start = np.stack([np.linspace(-1, 1, 100), np.zeros(100)], 1).astype("float32")
    return layers, (x, t, start, -np.sin(np.float32(np.pi) * start[:, :1]))


def burgers(tf, session):
    layers, arrays = _burgers_data()
    layers = [(tf.Variable(w), tf.Variable(b)) for w, b in layers]
    x, t, start, known = inputs = [tf.placeholder(tf.float32, [None, a.shape[1]]) for a in arrays]

    def net(h):
        for w, b in layers[:-1]:
            h = tf.tanh(tf.matmul(h, w) + b)
        return tf.matmul(h, layers[-1][0]) + layers[-1][1]

    u = net(tf.concat([x, t], 1))
    u_x, u_t = tf.gradients(u, [x, t])
    residual = u_t + u * u_x - VISCOSITY * tf.gradients(u_x, x)[0]
    loss = tf.reduce_mean(tf.square(residual)) + tf.reduce_mean(tf.square(net(start) - known))
    return _adam(tf, session, loss, dict(zip(inputs, arrays)))


def torch_burgers(torch):
    layers, arrays = _burgers_data()
    layers = [[torch.tensor(array, requires_grad=True) for array in layer] for layer in layers]
    optimizer = torch.optim.Adam([p for layer in layers for p in layer], RATE, fused=True)

    def net(h):
        for w, b in layers[:-1]:
            h = torch.tanh(torch.addmm(b, h, w))
        return torch.addmm(layers[-1][1], h, layers[-1][0])

    def step():
        x, t, start, known = map(torch.from_numpy, arrays)
        u = net(torch.cat([x.requires_grad_(), t.requires_grad_()], 1))
        u_x, u_t = torch.autograd.grad(u.sum(), [x, t], create_graph=True)
        (u_xx,) = torch.autograd.grad(u_x.sum(), x, create_graph=True)
        residual = u_t + u * u_x - VISCOSITY * u_xx
        loss = residual.square().mean() + (net(start) - known).square().mean()
        return torch_descent(optimizer, loss)

    return step


# A causal language model, normalised before each block.
BATCH, LENGTH, WORDS, HEAD_WIDTH, HIDDEN = about(16, 64, 1000, 32, 512)
HEADS, BLOCKS, EPSILON = 4, 2, 1e-5
WIDTH, PICTURE = HEADS * HEAD_WIDTH, about(224, 224)


def _transformer_data():
    """The parameters by name, and rows of tokens."""
    random = np.random.RandomState(0)
    shapes = {"words": (WORDS, WIDTH), "places": (LENGTH, WIDTH), "out": (WIDTH, WORDS)}
    norms = ["out"]
    for n in range(BLOCKS):
        shapes.update({f"qkv{n}": (WIDTH, 3 * WIDTH), f"mix{n}": (WIDTH, WIDTH)})
        shapes.update({f"up{n}": (WIDTH, HIDDEN), f"down{n}": (HIDDEN, WIDTH)})
        norms += [f"qkv{n}", f"up{n}"]
    arrays = {name: weights(random, *shape) for name, shape in shapes.items()}
    for name in list(shapes)[2:]:
        arrays[name + " bias"] = np.zeros(shapes[name][1], "float32")
    for name in norms:
        arrays[name + " scale"] = np.ones(WIDTH, "float32")
        arrays[name + " shift"] = np.zeros(WIDTH, "float32")
    return arrays, random.randint(0, WORDS, (BATCH, LENGTH + 1)).astype("int64")


def transformer(tf, session):
    arrays, text = _transformer_data()
    p = {name: tf.Variable(array) for name, array in arrays.items()}
    tokens = tf.placeholder(tf.int64, text.shape)
    future = np.triu(np.full((LENGTH, LENGTH), -1e9, "float32"), 1)

    def dense(x, name):
        if name + " scale" in p:
            x -= tf.reduce_mean(x, -1, keepdims=True)
            x *= tf.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + EPSILON)
            x = x * p[name + " scale"] + p[name + " shift"]
        return tf.nn.bias_add(tf.matmul(x, p[name]), p[name + " bias"])

    x = tf.reshape(tf.gather(p["words"], tokens[:, :-1]) + p["places"], [-1, WIDTH])
    for n in range(BLOCKS):
        heads = tf.reshape(dense(x, f"qkv{n}"), [BATCH, LENGTH, 3, HEADS, -1])
        q, k, v = tf.unstack(tf.transpose(heads, [2, 0, 3, 1, 4]))
        scores = tf.matmul(q, k, transpose_b=True) * (WIDTH / HEADS) ** -0.5 + future
        seen = tf.transpose(tf.matmul(tf.nn.softmax(scores), v), [0, 2, 1, 3])
        x += dense(tf.reshape(seen, [-1, WIDTH]), f"mix{n}")
        x += dense(tf.nn.relu(dense(x, f"up{n}")), f"down{n}")
    labels, logits = tf.reshape(tokens[:, 1:], [-1]), dense(x, "out")
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    return _adam(tf, session, tf.reduce_mean(losses), {tokens: text})


def torch_transformer(torch):
    functional = torch.nn.functional
    arrays, text = _transformer_data()
    p = {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}
    optimizer = torch.optim.Adam(p.values(), RATE, fused=True)

    def dense(x, name):
        if name + " scale" in p:
            x = functional.layer_norm(x, [WIDTH], p[name + " scale"], p[name + " shift"], EPSILON)
        return torch.addmm(p[name + " bias"], x, p[name])

    def step():
        tokens = torch.from_numpy(text)
        x = (functional.embedding(tokens[:, :-1], p["words"]) + p["places"]).view(-1, WIDTH)
        for n in range(BLOCKS):
            heads = dense(x, f"qkv{n}").view(BATCH, LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            seen = functional.scaled_dot_product_attention(*heads, is_causal=True)
            x = x + dense(seen.transpose(1, 2).reshape(-1, WIDTH), f"mix{n}")
            x = x + dense(dense(x, f"up{n}").relu_(), f"down{n}")
        loss = functional.cross_entropy(dense(x, "out"), tokens[:, 1:].reshape(-1))
        return torch_descent(optimizer, loss)

    return step


def _vgg_data():
    """(filter, bias) for each layer of each block, and an image."""
    random, blocks, ins = np.random.RandomState(0), [], 3
    for depth, outs in (2, 64), (2, 128), (3, 256), (3, 512), (3, 512):
        filters = [weights(random, 3, 3, n, outs, gain=6) for n in [ins] + [outs] * (depth - 1)]
        blocks.append([(w, np.full(outs, 0.01, "float32")) for w in filters])
        ins = outs
    return blocks, random.rand(1, *PICTURE, 3).astype("float32")


def vgg(tf, session):
    blocks, pixels = _vgg_data()
    x = image = tf.placeholder(tf.float32, pixels.shape)
    for block in blocks:
        for w, b in block:
            x = tf.nn.conv2d(x, tf.Variable(w), [1, 1, 1, 1], "SAME")
            x = tf.nn.relu(tf.nn.bias_add(x, tf.Variable(b)))
        x = tf.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    session.run(tf.global_variables_initializer())
    return lambda: session.run(x, {image: pixels})


def torch_vgg(torch):
    blocks, pixels = _vgg_data()
    blocks = [[(torch_filter(torch, w), torch.tensor(b)) for w, b in block] for block in blocks]

    def step():
        x = torch.from_numpy(pixels).movedim(-1, 1)
        for block in blocks:
            for w, b in block:
                x = torch.conv2d(x, w, b, padding=1).relu_()
            x = torch.max_pool2d(x, 2, ceil_mode=True)
        return x.movedim(1, -1)

    return step


WORKLOADS = [
    Workload("tanh net step, second derivatives", burgers, torch_burgers, _three_losses, 2e-3),
    Workload("transformer step", transformer, torch_transformer, _three_losses, 2e-3),
    Workload("VGG-16 convolutions, batch 1", vgg, torch_vgg),
]
