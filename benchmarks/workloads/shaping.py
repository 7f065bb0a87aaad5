"""Transposes, slices, tiles and one-hot rows."""

from benchmarks.workloads import sweep

WORKLOADS = (
    sweep(
        "transpose",
        lambda tf, x: tf.transpose(x),
        [(8, 16)],
        [(1500, 1000)],
        twin=lambda torch, x: x.T.contiguous(),
    )
    + sweep(
        "channels first",
        lambda tf, x: tf.transpose(x, [0, 3, 1, 2]),
        [(1, 6, 6, 3)],
        [(16, 56, 56, 32)],
        ["float32"],
        twin=lambda torch, x: x.permute(0, 3, 1, 2).contiguous(),
    )
    + sweep(
        "strided slice",
        lambda tf, x: x[1:-1, ::2, 3:],
        [(4, 6, 8)],
        [(100, 200, 200)],
        twin=lambda torch, x: x[1:-1, ::2, 3:].contiguous(),
    )
    + sweep(
        "tile",
        lambda tf, x: tf.tile(x, [4, 8]),
        [(4, 4)],
        [(500, 125)],
        ["float32"],
        twin=lambda torch, x: x.repeat(4, 8),
    )
    + sweep("one_hot", lambda tf, x: tf.one_hot(x, 100), [(8,)], [(20000,)], ["int32"])
)
