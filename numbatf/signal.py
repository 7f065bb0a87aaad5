"""tf.signal"""

from numbatf.ops.maths.fourier import (
    fft,
    fft2d,
    fft3d,
    ifft,
    ifft2d,
    ifft3d,
    irfft,
    irfft2d,
    irfft3d,
    rfft,
    rfft2d,
    rfft3d,
)
from numbatf.ops.sound.frames import *
from numbatf.ops.sound.spectra import *
from numbatf.ops.sound.windows import *
