"""tf.compat"""

from numbatf.compat import v1
from numbatf.formats.versions import forward_compatible
from numbatf.graph.shapes import dimension_at_index, dimension_value
from numbatf.lazy import attach as _attach
from numbatf.support.text import (
    as_bytes,
    as_str_any,
    as_text,
    bytes_or_text_types,
    complex_types,
    integral_types,
    path_to_str,
    real_types,
)
from numbatf.support.text import as_text as as_str

__getattr__, __dir__ = _attach(__name__)
