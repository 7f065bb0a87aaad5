"""tf.image"""

from numbatf.ops.indexing.patches import extract_image_patches
from numbatf.ops.pictures.codecs import *
from numbatf.ops.pictures.depths import convert_image_dtype
from numbatf.ops.sampling.choices import random_crop
