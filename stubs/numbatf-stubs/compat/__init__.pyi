# Written by `python -m tools.stubs`.
"""tf.compat"""
from builtins import tuple as _type_tuple
from numbatf.compat import v1 as v1
from numbatf.compat import v2 as v2
from numbatf.formats.versions import forward_compatible as forward_compatible
from numbatf.graph.shapes import dimension_at_index as dimension_at_index
from numbatf.graph.shapes import dimension_value as dimension_value
from numbatf.support.text import as_bytes as as_bytes
from numbatf.support.text import as_str_any as as_str_any
from numbatf.support.text import as_text as _as_str
from numbatf.support.text import as_text as as_text
from numbatf.support.text import path_to_str as path_to_str
as_str = _as_str
bytes_or_text_types: _type_tuple
complex_types: _type_tuple
integral_types: _type_tuple
real_types: _type_tuple
