"""A ResNet-50 on one 224x224 image, with seeded weights and batch norm folded into them."""

import numpy as np

from benchmarks.workloads import Workload, draw_inputs, fed, torch_filter, weights

IMAGE = (1, 224, 224, 3)
STAGES = [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]


def _parameters():
    """The stem, each block's layers and shortcut, and the head. A layer has a stride."""
    random = np.random.RandomState(0)

    def layer(size, before, after, stride=1, gain=6):
        kernel = weights(random, size, size, before, after, gain=gain)
        return kernel, random.uniform(-0.1, 0.1, after).astype("float32"), stride

    stem, blocks, before = layer(7, 3, 64, 2), [], 64
    for width, count, first in STAGES:
        for at in range(count):
            stride, after = 1 if at else first, 4 * width
            layers = [layer(1, before, width), layer(3, width, width, stride)]
            layers += [layer(1, width, after, gain=0.3)]
            blocks.append(layers + ([] if at else [layer(1, before, after, stride)]))
            before = after
    return stem, blocks, (weights(random, before, 1000), np.zeros(1000, "float32"))


def _blocks(x, blocks, conv, relu):
    for first, second, third, *shortcut in blocks:
        y = conv(relu(conv(relu(conv(x, *first)), *second)), *third)
        x = relu(y + (conv(x, *shortcut[0]) if shortcut else x))
    return x


def _logits(tf, image):
    def conv(x, kernel, bias, stride):
        border = [len(kernel) // 2] * 2
        padding = "SAME" if stride == 1 else [[0, 0], border, border, [0, 0]]
        return tf.nn.bias_add(tf.nn.conv2d(x, kernel, [1, stride, stride, 1], padding), bias)

    stem, blocks, head = _parameters()
    x = tf.pad(tf.nn.relu(conv(image, *stem)), [[0, 0], [1, 1], [1, 1], [0, 0]])
    x = _blocks(tf.nn.max_pool(x, 3, 2, "VALID"), blocks, conv, tf.nn.relu)
    return tf.matmul(tf.reduce_mean(x, [1, 2]), head[0]) + head[1]


def _twin(torch):
    functional = torch.nn.functional

    def converted(kernel, bias, stride):
        return torch_filter(torch, kernel), torch.tensor(bias), stride, len(kernel) // 2

    stem, blocks, head = _parameters()
    stem, blocks = converted(*stem), [[converted(*layer) for layer in block] for block in blocks]
    w, b = map(torch.tensor, head)
    image = torch.from_numpy(draw_inputs([IMAGE], "float32")[0]).permute(0, 3, 1, 2)

    @torch.inference_mode()
    def step():
        x = functional.max_pool2d(functional.conv2d(image, *stem).relu_(), 3, 2, 1)
        return torch.addmm(b, _blocks(x, blocks, functional.conv2d, torch.relu_).mean((2, 3)), w)

    return step


_FED = fed("ResNet-50, batch 1", _logits, [IMAGE])
WORKLOADS = [Workload(_FED.name, _FED.build, _twin)]
