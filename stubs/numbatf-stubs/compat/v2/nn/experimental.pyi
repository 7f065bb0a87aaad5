# Written by `python -m tools.stubs`.
"""tf.nn.experimental, as TensorFlow 2 has it."""
from numbatf.version2.neural import general_dropout as general_dropout
from numbatf.version2.neural import stateless_dropout as stateless_dropout
