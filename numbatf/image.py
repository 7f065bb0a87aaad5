"""tf.image"""

from numbatf.ops.indexing.patches import extract_image_patches
from numbatf.ops.pictures.boxes import *
from numbatf.ops.pictures.codecs import *
from numbatf.ops.pictures.colours import *
from numbatf.ops.pictures.depths import convert_image_dtype
from numbatf.ops.pictures.framing import *
from numbatf.ops.pictures.measures import *
from numbatf.ops.pictures.regions import *
from numbatf.ops.pictures.resize_ops import *
from numbatf.ops.pictures.resizing import *
from numbatf.ops.pictures.suppression import *
from numbatf.ops.sampling.choices import random_crop
