"""Programs to run with `python -m`, and the modules that TensorFlow's tutorials import."""

from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__)
