# Written by `python -m tools.stubs`.
"""tf.estimator.inputs"""
from numbatf.estimator.arrays import numpy_input_fn as numpy_input_fn
from numbatf.estimator.arrays import pandas_input_fn as pandas_input_fn
