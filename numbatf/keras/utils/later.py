"""The names of tf.keras.utils, which load on first use."""

from numbatf.keras.engine.feeding import *
from numbatf.keras.engine.progress import *
from numbatf.keras.seeding import set_random_seed
from numbatf.keras.serialization import *
from numbatf.keras.utils.ancestry import *
from numbatf.keras.utils.arrays import *
from numbatf.keras.utils.drawing import *
from numbatf.keras.utils.files import *
from numbatf.keras.utils.images import *
from numbatf.keras.utils.sequences import *
from numbatf.keras.utils.sources import *
