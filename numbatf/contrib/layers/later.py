"""The names of tf.contrib.layers that load on first use."""

from numbatf.contrib.layers.embedding_ops import *
from numbatf.contrib.layers.feature_column import *
from numbatf.contrib.layers.feature_column_ops import *
from numbatf.contrib.layers.feature_specs import *
from numbatf.contrib.layers.optimizers import *
from numbatf.contrib.layers.reversible import *
from numbatf.contrib.layers.summaries import *
from numbatf.contrib.layers.target_column import *
