"""tf.random.experimental, as TensorFlow 2 has it."""

from numbatf.ops.sampling.keyed import fold_in as stateless_fold_in
from numbatf.ops.sampling.keyed import split as stateless_split
from numbatf.ops.sampling.keyed import stateless_shuffle
from numbatf.ops.sampling.stateless import Algorithm
from numbatf.version2.randoms import (
    Generator,
    create_rng_state,
    get_global_generator,
    set_global_generator,
)
