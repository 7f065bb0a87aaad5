# Written by `python -m tools.stubs`.
def fftnd(input_tensor, fft_length=None, axes=None, norm=None, name=None):
    """The Fourier transform over `axes`, or over all, which are cut or padded to `fft_length`."""
def ifftnd(input_tensor, fft_length=None, axes=None, norm=None, name=None):
    """The inverse Fourier transform over `axes`, or over all, which are cut or padded to `fft_length`."""
def irfftnd(input_tensor, fft_length=None, axes=None, norm=None, name=None):
    """The real signal that has this `rfftnd` over `axes`, or over all, which are cut or padded to `fft_length`."""
def rfftnd(input_tensor, fft_length=None, axes=None, norm=None, name=None):
    """The first half of a real signal's Fourier transform over `axes`, or over all, which are cut or padded to `fft_length`."""
