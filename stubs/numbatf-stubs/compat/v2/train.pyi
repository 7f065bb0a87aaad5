# Written by `python -m tools.stubs`.
"""tf.train, as TensorFlow 2 has it."""
from numbatf._made import compat_v2_train as _in_compat_v2_train
from numbatf.checkpoints.managers import CheckpointManager as CheckpointManager
from numbatf.checkpoints.objects import CheckpointOptions as CheckpointOptions
from numbatf.checkpoints.objects import CheckpointV2 as _Checkpoint
from numbatf.checkpoints.readers import list_variables as list_variables
from numbatf.checkpoints.readers import load_checkpoint as load_checkpoint
from numbatf.checkpoints.readers import load_variable as load_variable
from numbatf.checkpoints.state import checkpoints_iterator as checkpoints_iterator
from numbatf.checkpoints.state import get_checkpoint_state as get_checkpoint_state
from numbatf.checkpoints.state import latest_checkpoint as latest_checkpoint
from numbatf.cluster.specs import ClusterSpec as ClusterSpec
from numbatf.supervision.coordinator import Coordinator as Coordinator
from numbatf.train.averages import ExponentialMovingAverage as ExponentialMovingAverage
BytesList = _in_compat_v2_train.BytesList
Checkpoint = _Checkpoint
ClusterDef = _in_compat_v2_train.ClusterDef
Example = _in_compat_v2_train.Example
Feature = _in_compat_v2_train.Feature
FeatureList = _in_compat_v2_train.FeatureList
FeatureLists = _in_compat_v2_train.FeatureLists
Features = _in_compat_v2_train.Features
FloatList = _in_compat_v2_train.FloatList
Int64List = _in_compat_v2_train.Int64List
JobDef = _in_compat_v2_train.JobDef
SequenceExample = _in_compat_v2_train.SequenceExample
ServerDef = _in_compat_v2_train.ServerDef
