# Written by `python -m tools.stubs`.
"""tf.dtypes, as TensorFlow 2 has it."""
from builtins import frozenset as _type_frozenset
from numbatf._made import compat_v2 as _in_compat_v2
from numbatf.graph.dtypes import DType as DType
from numbatf.graph.dtypes import DType as _type_DType
from numbatf.graph.dtypes import as_dtype as as_dtype
from numbatf.ops.casts import cast as cast
QUANTIZED_DTYPES: _type_frozenset
bfloat16: _type_DType
bool: _type_DType
complex = _in_compat_v2.complex
complex128: _type_DType
complex64: _type_DType
double: _type_DType
float16: _type_DType
float32: _type_DType
float64: _type_DType
half: _type_DType
int16: _type_DType
int32: _type_DType
int64: _type_DType
int8: _type_DType
qint16: _type_DType
qint32: _type_DType
qint8: _type_DType
quint16: _type_DType
quint8: _type_DType
resource: _type_DType
saturate_cast = _in_compat_v2.saturate_cast
string: _type_DType
uint16: _type_DType
uint32: _type_DType
uint64: _type_DType
uint8: _type_DType
variant: _type_DType
