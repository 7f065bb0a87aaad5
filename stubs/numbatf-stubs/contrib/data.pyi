# Written by `python -m tools.stubs`.
"""tf.contrib.data: tf.data.experimental, and the names that never moved there."""
from builtins import int as _type_int
from numbatf.data.base import DatasetSpec as _DatasetStructure
from numbatf.data.composites import TypeSpec as _Structure
from numbatf.data.dataset import DatasetV1 as _Dataset
from numbatf.data.experimental.lookups import DatasetInitializer as DatasetInitializer
from numbatf.data.experimental.lookups import from_list as from_list
from numbatf.data.experimental.lookups import index_table_from_dataset as index_table_from_dataset
from numbatf.data.experimental.lookups import table_from_dataset as table_from_dataset
from numbatf.data.experimental.mixing import Counter as Counter
from numbatf.data.experimental.mixing import RandomDataset as RandomDataset
from numbatf.data.experimental.mixing import choose_from_datasets as choose_from_datasets
from numbatf.data.experimental.mixing import rejection_resample as rejection_resample
from numbatf.data.experimental.mixing import sample_from_datasets as sample_from_datasets
from numbatf.data.experimental.results import RaggedTensorStructure as RaggedTensorStructure
from numbatf.data.experimental.results import SparseTensorStructure as SparseTensorStructure
from numbatf.data.experimental.results import TFRecordWriter as TFRecordWriter
from numbatf.data.experimental.results import TensorStructure as TensorStructure
from numbatf.data.experimental.results import cardinality as cardinality
from numbatf.data.experimental.results import from_variant as from_variant
from numbatf.data.experimental.results import get_single_element as get_single_element
from numbatf.data.experimental.results import to_variant as to_variant
from numbatf.data.experimental.tables import make_batched_features_dataset as make_batched_features_dataset
from numbatf.data.experimental.tables import make_csv_dataset as make_csv_dataset
from numbatf.data.experimental.tables import parse_example_dataset as parse_example_dataset
from numbatf.data.experimental.transformations import Reducer as Reducer
from numbatf.data.experimental.transformations import assert_cardinality as assert_cardinality
from numbatf.data.experimental.transformations import bucket_by_sequence_length as bucket_by_sequence_length
from numbatf.data.experimental.transformations import copy_to_device as copy_to_device
from numbatf.data.experimental.transformations import dense_to_ragged_batch as dense_to_ragged_batch
from numbatf.data.experimental.transformations import dense_to_sparse_batch as dense_to_sparse_batch
from numbatf.data.experimental.transformations import enumerate_dataset as enumerate_dataset
from numbatf.data.experimental.transformations import group_by_reducer as group_by_reducer
from numbatf.data.experimental.transformations import group_by_window as group_by_window
from numbatf.data.experimental.transformations import ignore_errors as ignore_errors
from numbatf.data.experimental.transformations import map_and_batch as _map_and_batch_with_legacy_function
from numbatf.data.experimental.transformations import map_and_batch as map_and_batch
from numbatf.data.experimental.transformations import parallel_interleave as parallel_interleave
from numbatf.data.experimental.transformations import prefetch_to_device as prefetch_to_device
from numbatf.data.experimental.transformations import scan as scan
from numbatf.data.experimental.transformations import shuffle_and_repeat as shuffle_and_repeat
from numbatf.data.experimental.transformations import take_while as take_while
from numbatf.data.experimental.transformations import unbatch as unbatch
from numbatf.data.experimental.transformations import unique as unique
from numbatf.data.iterators import Iterator as Iterator
from numbatf.data.iterators import get_structure as get_structure
from numbatf.data.older import assert_element_shape as assert_element_shape
from numbatf.data.older import batch_and_drop_remainder as batch_and_drop_remainder
from numbatf.data.older import padded_batch_and_drop_remainder as padded_batch_and_drop_remainder
from numbatf.data.older import read_batch_features as read_batch_features
from numbatf.data.older import reduce_dataset as reduce_dataset
from numbatf.data.older import sliding_window_batch as sliding_window_batch
from numbatf.data.older import sloppy_interleave as sloppy_interleave
from numbatf.data.optionals import Optional as Optional
from numbatf.data.optionals import OptionalSpec as _OptionalStructure
from numbatf.data.optionals import get_next_as_optional as get_next_as_optional
from numbatf.data.options import AutoShardPolicy as AutoShardPolicy
from numbatf.data.options import AutotuneOptions as AutotuneOptions
from numbatf.data.options import DistributeOptions as DistributeOptions
from numbatf.data.options import ExternalStatePolicy as ExternalStatePolicy
from numbatf.data.options import MapVectorizationOptions as MapVectorizationOptions
from numbatf.data.options import OptimizationOptions as OptimizationOptions
from numbatf.data.options import ThreadingOptions as ThreadingOptions
from numbatf.data.readers import CsvDataset as CsvDataset
from numbatf.data.readers import FixedLengthRecordDataset as FixedLengthRecordDataset
from numbatf.data.readers import LMDBDataset as LMDBDataset
from numbatf.data.readers import TFRecordDataset as TFRecordDataset
from numbatf.data.readers import TextLineDataset as TextLineDataset
from numbatf.data.storing import load as load
from numbatf.data.storing import save as save
AUTOTUNE: _type_int
Dataset = _Dataset
DatasetStructure = _DatasetStructure
INFINITE_CARDINALITY: _type_int
OptionalStructure = _OptionalStructure
Structure = _Structure
UNKNOWN_CARDINALITY: _type_int
map_and_batch_with_legacy_function = _map_and_batch_with_legacy_function
