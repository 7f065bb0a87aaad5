# Written by `python -m tools.stubs`.
def bessel_j0(x, name=None):
    """The Bessel function of the first kind, of order 0."""
def bessel_j1(x, name=None):
    """The Bessel function of the first kind, of order 1."""
def bessel_k0(x, name=None):
    """The modified Bessel function of the second kind, of order 0."""
def bessel_k0e(x, name=None):
    """bessel_k0(x) * exp(x)."""
def bessel_k1(x, name=None):
    """The modified Bessel function of the second kind, of order 1."""
def bessel_k1e(x, name=None):
    """bessel_k1(x) * exp(x)."""
def bessel_y0(x, name=None):
    """The Bessel function of the second kind, of order 0."""
def bessel_y1(x, name=None):
    """The Bessel function of the second kind, of order 1."""
def dawsn(x, name=None):
    """Dawson's integral."""
def expint(x, name=None):
    """The exponential integral Ei, for x from 0 up."""
def fresnel_cos(x, name=None):
    """The integral of cos(pi * t**2 / 2) from 0 to x."""
def fresnel_sin(x, name=None):
    """The integral of sin(pi * t**2 / 2) from 0 to x."""
def spence(x, name=None):
    """The integral of log(t) / (1 - t) from 1 to x."""
