# Written by `python -m tools.stubs`.
def abs(x):
    """As `numpy.abs`."""
def add(x1, x2):
    """As `numpy.add`."""
def all(a, axis=None, keepdims=None):
    """As `numpy.all`."""
def any(a, axis=None, keepdims=None):
    """As `numpy.any`."""
def arccos(x):
    """As `numpy.arccos`."""
def arcsin(x):
    """As `numpy.arcsin`."""
def arctan(x):
    """As `numpy.arctan`."""
def arctan2(x1, x2):
    """As `numpy.arctan2`."""
def argmax(a, axis=None):
    """As `numpy.argmax`."""
def argmin(a, axis=None):
    """As `numpy.argmin`."""
def ceil(x):
    """As `numpy.ceil`."""
def cos(x):
    """As `numpy.cos`."""
def cosh(x):
    """As `numpy.cosh`."""
def cumsum(a, axis=None):
    """As `numpy.cumsum`."""
def deg2rad(x):
    """As `numpy.deg2rad`."""
def divide(x1, x2):
    """As `numpy.divide`."""
def equal(x1, x2):
    """As `numpy.equal`."""
def exp(x):
    """As `numpy.exp`."""
def expm1(x):
    """As `numpy.expm1`."""
def floor(x):
    """As `numpy.floor`."""
def hypot(x1, x2):
    """As `numpy.hypot`."""
def isfinite(x):
    """As `numpy.isfinite`."""
def isinf(x):
    """As `numpy.isinf`."""
def isnan(x):
    """As `numpy.isnan`."""
def log(x):
    """As `numpy.log`."""
def log10(x):
    """As `numpy.log10`."""
def log1p(x):
    """As `numpy.log1p`."""
def log2(x):
    """As `numpy.log2`."""
def max(a, axis=None, keepdims=None):
    """As `numpy.max`."""
def maximum(x1, x2):
    """As `numpy.maximum`."""
def mean(a, axis=None, dtype=None, keepdims=None):
    """As `numpy.mean`."""
def min(a, axis=None, keepdims=None):
    """As `numpy.min`."""
def minimum(x1, x2):
    """As `numpy.minimum`."""
def mod(x1, x2):
    """As `numpy.mod`."""
def multiply(x1, x2):
    """As `numpy.multiply`."""
def outer(x1, x2):
    """As `numpy.outer`."""
def power(x1, x2):
    """As `numpy.power`."""
def prod(a, axis=None, dtype=None, keepdims=None):
    """As `numpy.prod`."""
def rad2deg(x):
    """As `numpy.rad2deg`."""
def sign(x):
    """As `numpy.sign`."""
def sin(x):
    """As `numpy.sin`."""
def sinc(x):
    """As `numpy.sinc`."""
def sinh(x):
    """As `numpy.sinh`."""
def sqrt(x):
    """As `numpy.sqrt`."""
def square(x):
    """As `numpy.square`."""
def std(a, axis=None, keepdims=None):
    """As `numpy.std`."""
def subtract(x1, x2):
    """As `numpy.subtract`."""
def sum(a, axis=None, dtype=None, keepdims=None):
    """As `numpy.sum`."""
def tan(x):
    """As `numpy.tan`."""
def tanh(x):
    """As `numpy.tanh`."""
