"""tf.data"""

from numbatf.data import (
    AUTOTUNE,
    INFINITE_CARDINALITY,
    UNKNOWN_CARDINALITY,
    DatasetSpec,
    FixedLengthRecordDataset,
    Options,
    TextLineDataset,
    TFRecordDataset,
    experimental,
)
from numbatf.data.dataset import Dataset
from numbatf.data.options import ThreadingOptions
from numbatf.data.owned import Iterator, IteratorSpec, NumpyIterator
