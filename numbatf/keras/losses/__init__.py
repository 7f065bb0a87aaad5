"""tf.keras.losses"""

from numbatf.keras.losses.classes import *
from numbatf.keras.losses.functions import *
from numbatf.keras.losses.weighting import Reduction
from numbatf.keras.serialization import Family as _Family

_family = _Family(
    "loss function",
    "losses",
    aliases={"bce": "binary_crossentropy", "BCE": "binary_crossentropy", "huber_loss": "huber"},
)
get, serialize, deserialize = _family.get, _family.serialize, _family.deserialize
