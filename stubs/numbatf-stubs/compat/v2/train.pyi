# Written by `python -m tools.stubs`.
"""tf.train, as TensorFlow 2 has it."""
from numbatf._made import train as _in_train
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
BytesList = _in_train.BytesList
Checkpoint = _Checkpoint
ClusterDef = _in_train.ClusterDef
Example = _in_train.Example
Feature = _in_train.Feature
FeatureList = _in_train.FeatureList
FeatureLists = _in_train.FeatureLists
Features = _in_train.Features
FloatList = _in_train.FloatList
Int64List = _in_train.Int64List
JobDef = _in_train.JobDef
SequenceExample = _in_train.SequenceExample
ServerDef = _in_train.ServerDef
