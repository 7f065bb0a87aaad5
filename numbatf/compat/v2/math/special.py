"""tf.math.special, as TensorFlow 2 has it."""

from numbatf.ops.maths.rare import (
    bessel_j0,
    bessel_j1,
    bessel_k0,
    bessel_k0e,
    bessel_k1,
    bessel_k1e,
    bessel_y0,
    bessel_y1,
    dawsn,
    expint,
    fresnel_cos,
    fresnel_sin,
    spence,
)
from numbatf.ops.maths.special import bessel_i0, bessel_i0e, bessel_i1, bessel_i1e
