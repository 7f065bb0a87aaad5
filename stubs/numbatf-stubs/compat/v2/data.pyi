# Written by `python -m tools.stubs`.
"""tf.data"""
from builtins import int as _type_int
from numbatf.data import experimental as experimental
from numbatf.data.base import DatasetSpec as DatasetSpec
from numbatf.data.dataset import Dataset as Dataset
from numbatf.data.options import Options as Options
from numbatf.data.options import ThreadingOptions as ThreadingOptions
from numbatf.data.owned import Iterator as Iterator
from numbatf.data.owned import IteratorSpec as IteratorSpec
from numbatf.data.owned import NumpyIterator as NumpyIterator
from numbatf.data.readers import FixedLengthRecordDataset as FixedLengthRecordDataset
from numbatf.data.readers import TFRecordDataset as TFRecordDataset
from numbatf.data.readers import TextLineDataset as TextLineDataset
AUTOTUNE: _type_int
INFINITE_CARDINALITY: _type_int
UNKNOWN_CARDINALITY: _type_int
