"""Elementwise arithmetic, transcendental functions, reductions and scans."""

from benchmarks.workloads import sweep

SMALL, LARGE, FLOATS = (8, 16), (1500, 1000), ("float32", "float64")


def on_one(name, function, twin, large=LARGE, **options):
    return sweep(name, function, [SMALL], [large], twin=twin, **options)


WORKLOADS = (
    sweep(
        "broadcast chain",
        lambda tf, x, row, column: tf.maximum(x * row + column, x) - tf.abs(x - row),
        [SMALL, (16,), (8, 1)],
        [LARGE, (1000,), (1500, 1)],
        twin=lambda torch, x, row, column: torch.maximum(x * row + column, x) - (x - row).abs(),
    )
    + sweep(
        "compare and select",
        lambda tf, x, y: tf.where(x < y, x + y, x - y),
        [SMALL] * 2,
        [LARGE] * 2,
        twin=lambda torch, x, y: torch.where(x < y, x + y, x - y),
    )
    + sweep(
        "floor division",
        lambda tf, x, y: x // y + x % y,
        [SMALL] * 2,
        [LARGE] * 2,
        ["int32"],
        twin=lambda torch, x, y: x // y + x % y,
    )
    + on_one(
        "exp, log, tanh and sigmoid",
        lambda tf, x: tf.exp(x) + tf.log(x) + tf.tanh(x) + tf.sigmoid(x),
        lambda torch, x: x.exp() + x.log() + x.tanh() + x.sigmoid(),
        (1000, 500),
        dtypes=FLOATS,
    )
    + on_one(
        "sin, cos and pow",
        lambda tf, x: tf.sin(x) + tf.cos(x) + tf.pow(x, x),
        lambda torch, x: x.sin() + x.cos() + x**x,
        (1000, 500),
        dtypes=FLOATS,
    )
    + on_one(
        "erf and lgamma",
        lambda tf, x: tf.erf(x) + tf.lgamma(x),
        lambda torch, x: x.erf() + x.lgamma(),
        (500, 500),
        dtypes=FLOATS,
    )
    + on_one(
        "complex product",
        lambda tf, x: tf.abs(tf.complex(x, x + 1) * tf.complex(x - 1, x)),
        lambda torch, x: (torch.complex(x, x + 1) * torch.complex(x - 1, x)).abs(),
        dtypes=["float32"],
    )
    + on_one(
        "sum of all",
        lambda tf, x: tf.reduce_sum(x),
        lambda torch, x: x.sum(dtype=x.dtype),
        (4000, 2000),
    )
    + on_one(
        "sums of rows",
        lambda tf, x: tf.reduce_sum(x, 1),
        lambda torch, x: x.sum(1, dtype=x.dtype),
        (40000, 200),
    )
    + on_one(
        "maxima of columns",
        lambda tf, x: tf.reduce_max(x, 0),
        lambda torch, x: x.amax(0),
        (4000, 2000),
    )
    + on_one("argmax", lambda tf, x: tf.argmax(x, 1), lambda torch, x: x.argmax(1), (3000, 1000))
    + on_one(
        "logsumexp",
        lambda tf, x: tf.reduce_logsumexp(x, 1),
        lambda torch, x: x.logsumexp(1),
        dtypes=FLOATS,
    )
    + on_one("cumsum", lambda tf, x: tf.cumsum(x, 1), lambda torch, x: x.cumsum(1, dtype=x.dtype))
    + on_one(
        "fft",
        lambda tf, x: tf.abs(tf.signal.rfft(x - 1)) + 10,
        lambda torch, x: torch.fft.rfft(x - 1).abs() + 10,
        (200, 1024),
        dtypes=["float32"],
    )
)
