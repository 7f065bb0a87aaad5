# Written by `python -m tools.stubs`.
"""tf.random.experimental, as TensorFlow 2 has it."""
from numbatf.ops.sampling.keyed import fold_in as _stateless_fold_in
from numbatf.ops.sampling.keyed import split as _stateless_split
from numbatf.ops.sampling.keyed import stateless_shuffle as stateless_shuffle
from numbatf.ops.sampling.stateless import Algorithm as Algorithm
from numbatf.version2.randoms import Generator as Generator
from numbatf.version2.randoms import create_rng_state as create_rng_state
from numbatf.version2.randoms import get_global_generator as get_global_generator
from numbatf.version2.randoms import set_global_generator as set_global_generator
stateless_fold_in = _stateless_fold_in
stateless_split = _stateless_split
