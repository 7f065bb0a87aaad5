"""tf.distribute"""

from numbatf.cluster.server import Server
from numbatf.distribute import cluster_resolver, experimental
from numbatf.distribute.contexts import InputContext, ReplicaContext
from numbatf.distribute.inputs import DistributedDataset, DistributedIterator
from numbatf.distribute.strategies import (
    CrossDeviceOps,
    HierarchicalCopyAllReduce,
    InputOptions,
    InputReplicationMode,
    MirroredStrategy,
    MultiWorkerMirroredStrategy,
    NcclAllReduce,
    OneDeviceStrategy,
    ReductionToOneDevice,
    RunOptions,
)
from numbatf.distribute.strategy import (
    Strategy,
    StrategyExtended,
    experimental_set_strategy,
    get_replica_context,
    get_strategy,
    has_strategy,
    in_cross_replica_context,
)
from numbatf.distribute.values import DistributedValues, ReduceOp
