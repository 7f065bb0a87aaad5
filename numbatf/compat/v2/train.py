"""tf.train, as TensorFlow 2 has it."""

from numbatf.checkpoints.objects import CheckpointV2 as Checkpoint
from numbatf.train import (
    BytesList,
    CheckpointManager,
    CheckpointOptions,
    ClusterDef,
    ClusterSpec,
    Coordinator,
    Example,
    ExponentialMovingAverage,
    Feature,
    FeatureList,
    FeatureLists,
    Features,
    FloatList,
    Int64List,
    JobDef,
    SequenceExample,
    ServerDef,
    checkpoints_iterator,
    get_checkpoint_state,
    latest_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)
