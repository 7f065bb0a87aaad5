# Written by `python -m tools.stubs`.
"""tf.types.experimental: names for a program's annotations."""
from numbatf.eager.concrete_functions import ConcreteFunction as ConcreteFunction
from numbatf.eager.functions import Function as _GenericFunction
from numbatf.eager.functions import Function as _PolymorphicFunction
from types import UnionType as _type_UnionType
GenericFunction = _GenericFunction
PolymorphicFunction = _PolymorphicFunction
TensorLike: _type_UnionType
