"""tf.experimental.numpy, run eagerly."""

import numpy as np

from tests.oracle.cases.v2_arrays import CUBE, M
from tests.oracle.harness import eager


def numeric(name, function):
    def run(tf):
        # TensorFlow promotes dtypes only after a switch that cannot be undone, so each has one.
        return function(tf.experimental.numpy)

    eager(name, run)


def each(names, *arguments):
    numeric(names.split()[0], lambda tnp: [getattr(tnp, n)(*arguments) for n in names.split()])


each("abs arctan ceil floor cos sin tan tanh deg2rad rad2deg expm1 isnan sign square sinc", M)
each("log log1p log2 log10 sqrt exp cosh sinh isinf isfinite", [1, 2])
each(
    "add subtract multiply divide maximum minimum mod power arctan2 equal hypot outer",
    M,
    abs(M) + 1,
)
each("sum prod mean max min all any std argmax argmin cumsum diff ravel", M)
each("argmin argmax sum max", M, 1)
each("zeros ones arange asarray array", 3)
each("concatenate stack vstack hstack", [M, M])
numeric(
    "axes", lambda tnp: [tnp.moveaxis(CUBE, 0, -1), tnp.swapaxes(CUBE, 0, 2), tnp.reshape(M, 6)]
)
numeric("take", lambda tnp: tnp.take_along_axis(M, np.array([[2, 0]]), 1))
numeric("dot", lambda tnp: [tnp.dot(M, CUBE), tnp.dot(M, M[0])])
numeric("choices", lambda tnp: [tnp.where(M > 0, M, -M), tnp.clip(M, M * 0, None)])
numeric("close", lambda tnp: [tnp.isclose(M, M + (M > 0) * np.float32(1e-3)), tnp.allclose(M, M)])
