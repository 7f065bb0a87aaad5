"""What the kernels compute, said plainly in NumPy."""

import itertools

import numpy as np


def windows(sizes, taps, strides, dilations, padding):
    """The padding of each axis, the output's sizes, and each tap's slices of the padded input."""
    sizes, strides = np.array(sizes), np.array(strides)
    extents = (np.array(taps) - 1) * dilations + 1
    total = np.maximum((-(-sizes // strides) - 1) * strides + extents - sizes, 0)
    if isinstance(padding, str):
        padding = [(n // 2, n - n // 2) for n in total * (padding == "SAME")]
    outputs = (sizes + np.sum(padding, 1) - extents) // strides + 1
    views = {
        tap: (slice(None), *map(slice, start, start + (outputs - 1) * strides + 1, strides))
        for tap in itertools.product(*map(range, taps))
        for start in [np.multiply(tap, dilations)]
    }
    return [(0, 0), *padding, (0, 0)], outputs.tolist(), views


def cropped(x, pads):
    return x[tuple(slice(a, size - b) for size, (a, b) in zip(x.shape, pads, strict=True))]


def convolved(x, w, dy, pads, views):
    """A convolution and its two gradients."""
    channels = w.shape[-2]
    groups = x.shape[-1] // channels
    features = w.shape[-1] // groups
    padded = np.pad(x.astype(float), pads)
    y, dx, dw = np.zeros(dy.shape), np.zeros(padded.shape), np.zeros(w.shape)
    for (tap, view), group in itertools.product(views.items(), range(groups)):
        ins, outs = (slice(group * n, group * n + n) for n in (channels, features))
        seen, weights, slope = padded[view][..., ins], w[tap][:, outs].astype(float), dy[..., outs]
        y[..., outs] += seen @ weights
        dx[view][..., ins] += slope @ weights.T
        dw[tap][:, outs] = seen.reshape(-1, channels).T @ slope.reshape(-1, features)
    return y, cropped(dx, pads), dw


def pooled(x, dy, pads, views):
    """A max pool and its gradient, and an average pool and its gradient."""
    padded = np.pad(x.astype(float), pads, constant_values=np.nan)
    seen = np.stack([padded[view] for view in views.values()])
    first, counts = np.nanargmax(seen, 0), np.isfinite(seen).sum(0)
    to_max, to_avg = np.zeros((2, *padded.shape))
    for tap, view in enumerate(views.values()):
        to_max[view] += dy * (first == tap)
        to_avg[view] += dy / counts
    return np.nanmax(seen, 0), cropped(to_max, pads), np.nanmean(seen, 0), cropped(to_avg, pads)


def levenshtein(a, b):
    row = steps = np.arange(len(b) + 1)
    for done, symbol in enumerate(a, 1):
        row = np.r_[done, np.minimum(row[1:] + 1, row[:-1] + (b != symbol))]
        row = np.minimum.accumulate(row - steps) + steps
    return row[-1]
