"""tf.contrib.data: tf.data.experimental, and the names that never moved there."""

from numbatf.data import (
    Dataset,
    FixedLengthRecordDataset,
    Iterator,
    TextLineDataset,
    TFRecordDataset,
)
from numbatf.data.experimental import *
from numbatf.data.older import *
from numbatf.data.readers import LMDBDataset
