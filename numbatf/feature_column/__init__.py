"""tf.feature_column: descriptions of how raw features become a model's inputs."""

from numbatf.feature_column.describing import *
from numbatf.feature_column.models import *
