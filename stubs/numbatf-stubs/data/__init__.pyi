# Written by `python -m tools.stubs`.
"""tf.data"""
from builtins import int as _type_int
from numbatf.data import experimental as experimental
from numbatf.data.base import DatasetSpec as DatasetSpec
from numbatf.data.dataset import DatasetV1 as _Dataset
from numbatf.data.iterators import Iterator as Iterator
from numbatf.data.iterators import get_output_classes as get_output_classes
from numbatf.data.iterators import get_output_shapes as get_output_shapes
from numbatf.data.iterators import get_output_types as get_output_types
from numbatf.data.iterators import make_initializable_iterator as make_initializable_iterator
from numbatf.data.iterators import make_one_shot_iterator as make_one_shot_iterator
from numbatf.data.options import Options as Options
from numbatf.data.readers import FixedLengthRecordDataset as FixedLengthRecordDataset
from numbatf.data.readers import TFRecordDataset as TFRecordDataset
from numbatf.data.readers import TextLineDataset as TextLineDataset
AUTOTUNE: _type_int
Dataset = _Dataset
INFINITE_CARDINALITY: _type_int
UNKNOWN_CARDINALITY: _type_int
