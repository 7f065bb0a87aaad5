# Written by `python -m tools.stubs`.
"""tf.autodiff"""
from numbatf.eager.tape import GradientTape as GradientTape
from numbatf.version2.forward import ForwardAccumulator as ForwardAccumulator
