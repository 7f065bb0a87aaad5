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
class SaverDef(_type_Any):
    """The protocol buffer tensorflow.SaverDef. Its fields: filename_tensor_name, save_tensor_name, restore_op_name, max_to_keep, sharded, keep_checkpoint_every_n_hours, version."""
class SequenceExample(_type_Any):
    """The protocol buffer tensorflow.SequenceExample. Its fields: context, feature_lists."""
class ServerDef(_type_Any):
    """The protocol buffer tensorflow.ServerDef. Its fields: cluster, job_name, task_index, default_session_config, protocol."""
def cosine_decay(learning_rate, global_step, decay_steps, alpha=0.0, name=None):
    """Falls along half a cosine wave to alpha * learning_rate, at `decay_steps`."""
def cosine_decay_restarts(learning_rate, global_step, first_decay_steps, t_mul=2.0, m_mul=1.0, alpha=0.0, name=None):
    """Cosine decay over and over: each time `t_mul` times as long, and `m_mul` times as high."""
def exponential_decay(learning_rate, global_step, decay_steps, decay_rate, staircase=False, name=None):
    """learning_rate * decay_rate ** (global_step / decay_steps). `staircase` floors the power."""
def inverse_time_decay(learning_rate, global_step, decay_steps, decay_rate, staircase=False, name=None):
    """learning_rate / (1 + decay_rate * global_step / decay_steps)."""
def linear_cosine_decay(learning_rate, global_step, decay_steps, num_periods=0.5, alpha=0.0, beta=0.001, name=None):
    """learning_rate * ((alpha + a falling line) * a cosine wave + beta), as in Bello et al."""
def natural_exp_decay(learning_rate, global_step, decay_steps, decay_rate, staircase=False, name=None):
    """learning_rate * exp(-decay_rate * global_step / decay_steps)."""
def noisy_linear_cosine_decay(learning_rate, global_step, decay_steps, initial_variance=1.0, variance_decay=0.55, num_periods=0.5, alpha=0.0, beta=0.001, name=None):
    """`linear_cosine_decay`, with normal noise of a dwindling variance added to the line."""
def piecewise_constant(x, boundaries, values, name=None):
    """values[i], for the first i with x <= boundaries[i], or else the last of the values."""
def polynomial_decay(learning_rate, global_step, decay_steps, end_learning_rate=0.0001, power=1.0, cycle=False, name=None):
    """Goes to `end_learning_rate` as (1 - global_step / decay_steps) ** power goes to zero.

    It then stays, or with `cycle` heads for the next multiple of `decay_steps`."""
