# Written by `python -m tools.stubs`.
"""tf.math.special, as TensorFlow 2 has it."""
from numbatf._made import compat_v2_math_special as _in_compat_v2_math_special
from numbatf.ops.maths.special import bessel_i0 as bessel_i0
from numbatf.ops.maths.special import bessel_i0e as bessel_i0e
from numbatf.ops.maths.special import bessel_i1 as bessel_i1
from numbatf.ops.maths.special import bessel_i1e as bessel_i1e
bessel_j0 = _in_compat_v2_math_special.bessel_j0
bessel_j1 = _in_compat_v2_math_special.bessel_j1
bessel_k0 = _in_compat_v2_math_special.bessel_k0
bessel_k0e = _in_compat_v2_math_special.bessel_k0e
bessel_k1 = _in_compat_v2_math_special.bessel_k1
bessel_k1e = _in_compat_v2_math_special.bessel_k1e
bessel_y0 = _in_compat_v2_math_special.bessel_y0
bessel_y1 = _in_compat_v2_math_special.bessel_y1
dawsn = _in_compat_v2_math_special.dawsn
expint = _in_compat_v2_math_special.expint
fresnel_cos = _in_compat_v2_math_special.fresnel_cos
fresnel_sin = _in_compat_v2_math_special.fresnel_sin
spence = _in_compat_v2_math_special.spence
