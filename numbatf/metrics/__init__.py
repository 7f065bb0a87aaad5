"""tf.metrics. Each gives (value, update_op), and keeps its totals in local variables."""

from numbatf.metrics.classes import *
from numbatf.metrics.curves import *
from numbatf.metrics.means import *
from numbatf.metrics.ranking import *
