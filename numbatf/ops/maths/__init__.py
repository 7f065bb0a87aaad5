"""Elementwise functions, scans and reductions beyond the everyday ones."""

from numbatf.ops.maths.algebra import *
from numbatf.ops.maths.complexes import *
from numbatf.ops.maths.counting import *
from numbatf.ops.maths.cumulative import *
from numbatf.ops.maths.fake_quantizing import *
from numbatf.ops.maths.fourier import *
from numbatf.ops.maths.guarded import *
from numbatf.ops.maths.moments import *
from numbatf.ops.maths.norms import *
from numbatf.ops.maths.quantizing import *
from numbatf.ops.maths.smooth import *
from numbatf.ops.maths.special import *
from numbatf.ops.maths.trigonometry import *
