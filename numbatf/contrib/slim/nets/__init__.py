"""slim.nets: the classic image networks, with the variable names of their published checkpoints."""

from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__)
