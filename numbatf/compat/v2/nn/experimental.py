"""tf.nn.experimental, as TensorFlow 2 has it."""

from numbatf.version2.neural import general_dropout, stateless_dropout
