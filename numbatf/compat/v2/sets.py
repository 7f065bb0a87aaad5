"""tf.sets, as TensorFlow 2 has it."""

from numbatf.sets import difference, intersection, size, union
