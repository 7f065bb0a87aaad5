"""tf.keras.metrics"""

from numbatf.keras.losses.functions import *
from numbatf.keras.metrics.base import Metric
from numbatf.keras.metrics.confusion import *
from numbatf.keras.metrics.functions import *
from numbatf.keras.metrics.means import *
from numbatf.keras.metrics.scores import *
from numbatf.keras.metrics.wrapped import *
from numbatf.keras.serialization import Family as _Family

_family = _Family(
    "metric function",
    "metrics",
    aliases={
        "acc": "accuracy",
        "bce": "binary_crossentropy",
        "BCE": "binary_crossentropy",
        "cosine_proximity": "cosine_similarity",
    },
)
get, serialize, deserialize = _family.get, _family.serialize, _family.deserialize
