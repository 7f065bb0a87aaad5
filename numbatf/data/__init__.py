"""tf.data"""

from numbatf.data import experimental
from numbatf.data.base import DatasetSpec
from numbatf.data.crossing import writing as _writing
from numbatf.data.dataset import DatasetV1 as Dataset
from numbatf.data.iterators import (
    Iterator,
    get_output_classes,
    get_output_shapes,
    get_output_types,
    make_initializable_iterator,
    make_one_shot_iterator,
)
from numbatf.data.options import Options
from numbatf.data.readers import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from numbatf.data.running.items import INFINITE as INFINITE_CARDINALITY
from numbatf.data.running.items import UNKNOWN as UNKNOWN_CARDINALITY
from numbatf.data.running.threads import AUTOTUNE
