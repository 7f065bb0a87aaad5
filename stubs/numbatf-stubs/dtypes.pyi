# Written by `python -m tools.stubs`.
"""tf.dtypes"""
from builtins import frozenset as _type_frozenset
from numbatf.graph.dtypes import DType as DType
from numbatf.graph.dtypes import DType as _type_DType
from numbatf.graph.dtypes import as_dtype as as_dtype
from numbatf.ops.casts import cast as cast
from numbatf.ops.casts import saturate_cast as saturate_cast
from numbatf.ops.maths.complexes import complex as complex
from numbatf.ops.text.conversions import as_string as as_string
QUANTIZED_DTYPES: _type_frozenset
bfloat16: _type_DType
bool: _type_DType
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
string: _type_DType
uint16: _type_DType
uint32: _type_DType
uint64: _type_DType
uint8: _type_DType
variant: _type_DType
