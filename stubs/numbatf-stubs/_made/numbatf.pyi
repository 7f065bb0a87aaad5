# Written by `python -m tools.stubs`.
from typing import Any as _type_Any
class AttrValue(_type_Any):
    """The protocol buffer tensorflow.AttrValue. Its fields: list, s, i, f, b, type, shape, tensor, placeholder, func."""
class ConfigProto(_type_Any):
    """The protocol buffer tensorflow.ConfigProto. Its fields: device_count, intra_op_parallelism_threads, placement_period, device_filters, inter_op_parallelism_threads, gpu_options, allow_soft_placement, log_device_placement, use_per_session_threads, graph_options, operation_timeout_in_ms, session_inter_op_thread_pool, rpc_options, cluster_def, isolate_session_state, experimental."""
class Event(_type_Any):
    """The protocol buffer tensorflow.Event. Its fields: wall_time, step, file_version, graph_def, summary, log_message, session_log, tagged_run_metadata, meta_graph_def."""
class GPUOptions(_type_Any):
    """The protocol buffer tensorflow.GPUOptions. Its fields: per_process_gpu_memory_fraction, allocator_type, deferred_deletion_bytes, allow_growth, visible_device_list, polling_active_delay_usecs, polling_inactive_delay_msecs, force_gpu_compatible, experimental."""
class GraphDef(_type_Any):
    """The protocol buffer tensorflow.GraphDef. Its fields: node, library, version, versions."""
class GraphOptions(_type_Any):
    """The protocol buffer tensorflow.GraphOptions. Its fields: enable_recv_scheduling, optimizer_options, build_cost_model, infer_shapes, place_pruned_graph, enable_bfloat16_sendrecv, timeline_step, build_cost_model_after, rewrite_options."""
class HistogramProto(_type_Any):
    """The protocol buffer tensorflow.HistogramProto. Its fields: min, max, num, sum, sum_squares, bucket_limit, bucket."""
class LogMessage(_type_Any):
    """The protocol buffer tensorflow.LogMessage. Its fields: level, message."""
class MetaGraphDef(_type_Any):
    """The protocol buffer tensorflow.MetaGraphDef. Its fields: meta_info_def, graph_def, saver_def, collection_def, signature_def, asset_file_def, object_graph_def."""
class NameAttrList(_type_Any):
    """The protocol buffer tensorflow.NameAttrList. Its fields: name, attr."""
class NodeDef(_type_Any):
    """The protocol buffer tensorflow.NodeDef. Its fields: name, op, input, device, attr, experimental_debug_info."""
class OptimizerOptions(_type_Any):
    """The protocol buffer tensorflow.OptimizerOptions. Its fields: do_common_subexpression_elimination, do_constant_folding, opt_level, do_function_inlining, global_jit_level, max_folded_constant_in_bytes."""
class RunMetadata(_type_Any):
    """The protocol buffer tensorflow.RunMetadata. Its fields: step_stats, cost_graph, partition_graphs, function_graphs."""
class RunOptions(_type_Any):
    """The protocol buffer tensorflow.RunOptions. Its fields: trace_level, timeout_in_ms, inter_op_thread_pool, output_partition_graphs, debug_options, report_tensor_allocations_upon_oom, experimental."""
class SessionLog(_type_Any):
    """The protocol buffer tensorflow.SessionLog. Its fields: status, checkpoint_path, msg."""
class Summary(_type_Any):
    """The protocol buffer tensorflow.Summary. Its fields: value."""
class SummaryMetadata(_type_Any):
    """The protocol buffer tensorflow.SummaryMetadata. Its fields: plugin_data, display_name, summary_description."""
class TensorInfo(_type_Any):
    """The protocol buffer tensorflow.TensorInfo. Its fields: name, coo_sparse, dtype, tensor_shape."""
def assert_equal(x, y, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x == y everywhere. Constants fail at once."""
def assert_greater(x, y, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x > y everywhere. Constants fail at once."""
def assert_greater_equal(x, y, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x >= y everywhere. Constants fail at once."""
def assert_less(x, y, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x < y everywhere. Constants fail at once."""
def assert_less_equal(x, y, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x <= y everywhere. Constants fail at once."""
def assert_negative(x, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x < 0 everywhere. A constant fails at once."""
def assert_non_negative(x, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x >= 0 everywhere. A constant fails at once."""
def assert_non_positive(x, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x <= 0 everywhere. A constant fails at once."""
def assert_none_equal(x, y, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x != y everywhere. Constants fail at once."""
def assert_positive(x, data=None, summarize=None, message=None, name=None):
    """An op that fails unless x > 0 everywhere. A constant fails at once."""
def foldl(fn, elems, initializer=None, parallel_iterations=10, back_prop=True, swap_memory=False, name=None):
    """The final `total = fn(total, row)`, from the first row of `elems` on."""
def foldr(fn, elems, initializer=None, parallel_iterations=10, back_prop=True, swap_memory=False, name=None):
    """The final `total = fn(total, row)`, from the last row of `elems` on."""
def reduce_all(input_tensor, axis=None, keepdims=None, name=None, reduction_indices=None, keep_dims=None):
    """Whether all are true over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_any(input_tensor, axis=None, keepdims=None, name=None, reduction_indices=None, keep_dims=None):
    """Whether any is true over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_max(input_tensor, axis=None, keepdims=None, name=None, reduction_indices=None, keep_dims=None):
    """The largest element over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_mean(input_tensor, axis=None, keepdims=None, name=None, reduction_indices=None, keep_dims=None):
    """The mean over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_min(input_tensor, axis=None, keepdims=None, name=None, reduction_indices=None, keep_dims=None):
    """The smallest element over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_prod(input_tensor, axis=None, keepdims=None, name=None, reduction_indices=None, keep_dims=None):
    """The product over `axis`, or over all axes. `keepdims` leaves them with size 1."""
def reduce_sum(input_tensor, axis=None, keepdims=None, name=None, reduction_indices=None, keep_dims=None):
    """The sum over `axis`, or over all axes. `keepdims` leaves them with size 1."""
