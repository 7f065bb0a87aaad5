"""tf.types.experimental: names for a program's annotations."""

from numbatf.eager import ConcreteFunction
from numbatf.eager import Function as GenericFunction
from numbatf.eager import Function as PolymorphicFunction
from numbatf.version2.specs import TensorLike
