# Written by `python -m tools.stubs`.
"""tf.nest"""
from numbatf.graph.nest import assert_same_structure as assert_same_structure
from numbatf.graph.nest import flatten as flatten
from numbatf.graph.nest import is_nested as is_nested
from numbatf.graph.nest import map_structure as map_structure
from numbatf.graph.nest import pack_sequence_as as pack_sequence_as
