# Written by `python -m tools.stubs`.
"""tf.graph_util"""
from numbatf.formats.freezing import convert_variables_to_constants as convert_variables_to_constants
from numbatf.formats.freezing import extract_sub_graph as extract_sub_graph
from numbatf.formats.freezing import must_run_on_cpu as must_run_on_cpu
from numbatf.formats.freezing import remove_training_nodes as remove_training_nodes
from numbatf.formats.freezing import tensor_shape_from_node_def_name as tensor_shape_from_node_def_name
from numbatf.formats.importing import import_graph_def as import_graph_def
