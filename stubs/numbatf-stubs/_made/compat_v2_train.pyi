# Written by `python -m tools.stubs`.
from typing import Any as _type_Any
class BytesList(_type_Any):
    """The protocol buffer tensorflow.BytesList. Its fields: value."""
class ClusterDef(_type_Any):
    """The protocol buffer tensorflow.ClusterDef. Its fields: job."""
class Example(_type_Any):
    """The protocol buffer tensorflow.Example. Its fields: features."""
class Feature(_type_Any):
    """The protocol buffer tensorflow.Feature. Its fields: bytes_list, float_list, int64_list."""
class FeatureList(_type_Any):
    """The protocol buffer tensorflow.FeatureList. Its fields: feature."""
class FeatureLists(_type_Any):
    """The protocol buffer tensorflow.FeatureLists. Its fields: feature_list."""
class Features(_type_Any):
    """The protocol buffer tensorflow.Features. Its fields: feature."""
class FloatList(_type_Any):
    """The protocol buffer tensorflow.FloatList. Its fields: value."""
class Int64List(_type_Any):
    """The protocol buffer tensorflow.Int64List. Its fields: value."""
class JobDef(_type_Any):
    """The protocol buffer tensorflow.JobDef. Its fields: name, tasks."""
class SequenceExample(_type_Any):
    """The protocol buffer tensorflow.SequenceExample. Its fields: context, feature_lists."""
class ServerDef(_type_Any):
    """The protocol buffer tensorflow.ServerDef. Its fields: cluster, job_name, task_index, default_session_config, protocol."""
