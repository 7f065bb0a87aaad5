"""tf.data.experimental"""

from numbatf.data.base import DatasetSpec as DatasetStructure
from numbatf.data.composites import TypeSpec as Structure
from numbatf.data.experimental.lookups import *
from numbatf.data.experimental.mixing import *
from numbatf.data.experimental.results import *
from numbatf.data.experimental.tables import *
from numbatf.data.experimental.transformations import *
from numbatf.data.iterators import get_structure
from numbatf.data.options import (
    AutoShardPolicy,
    AutotuneOptions,
    DistributeOptions,
    ExternalStatePolicy,
    MapVectorizationOptions,
    OptimizationOptions,
    ThreadingOptions,
)
from numbatf.data.readers import CsvDataset
from numbatf.data.running.items import INFINITE as INFINITE_CARDINALITY
from numbatf.data.running.items import UNKNOWN as UNKNOWN_CARDINALITY
from numbatf.data.running.threads import AUTOTUNE
from numbatf.data.storing import load, save
