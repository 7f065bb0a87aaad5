"""Slots: variables that hold an optimizer's or an average's state for another variable."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from numbatf import ops
from numbatf.graph.placing import colocate_with
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ops.scoping import initializers, scopes
from numbatf.ops.variables import Variable
from numbatf.runtime import modes


def bare_name(primary: Any) -> str:
    """The name of a variable's or a tensor's op."""
    return primary.name.rpartition(":")[0]


def beside(primary: Any) -> AbstractContextManager[Any]:
    """In a cluster, what is made inside lives on the task of `primary`."""
    is_placed = "/job:" in primary.device and not primary.graph.is_eager
    return colocate_with(primary) if is_placed else nullcontext()


def create_slot_with_initializer(
    primary: Any,
    initializer: Any,
    shape: Any,
    dtype: Any,
    name: str,
    colocate_with_primary: bool = True,
) -> Variable:
    """The variable "<primary>/<name>" of the current scope, with a suffix if that is taken."""
    if modes.executing_eagerly_outside_functions():
        with ops.init_scope():
            value = initializer(shape, dtype) if callable(initializer) else initializer
            return Variable(value, trainable=False, name=f"{bare_name(primary)}/{name}")
    is_variable = isinstance(primary, Variable)
    with beside(primary), scopes.variable_scope(None, f"{primary.op.name}/{name}") as scope:
        scope.set_partitioner(None)
        slot = scopes.get_variable(
            "",
            shape if callable(initializer) else None,
            dtype,
            initializer,
            trainable=False,
            validate_shape=TensorShape(shape).is_fully_defined(),
            use_resource=primary._is_resource if is_variable else None,
        )
    # A checkpoint holds the slots of a partitioned variable as parts of one whole, too.
    part = primary._get_save_slice_info() if is_variable else None
    if part is not None:
        whole = f"{part.full_name}/{slot.op.name[len(primary.op.name) + 1 :]}"
        slot._set_save_slice_info(
            Variable.SaveSliceInfo(whole, part.full_shape, part.var_offset, part.var_shape)
        )
    return slot


def create_slot(primary: Any, val: Any, name: str, colocate_with_primary: bool = True) -> Variable:
    """A slot that starts as the tensor `val`."""
    val = ops.convert_to_tensor(val)
    return create_slot_with_initializer(primary, val, val.shape, None, name)


def create_filled_slot(primary: Any, fill: float, name: str, dtype: Any = None) -> Variable:
    """A slot shaped like `primary`, with `fill` in every element."""
    dtype = primary.dtype.base_dtype if dtype is None else dtype

    def filled(shape: Any, dtype: Any) -> Tensor:
        return ops.fill(shape, ops.constant(fill, dtype))

    if primary.shape.is_fully_defined():
        initializer = filled if fill else initializers.Zeros()
        return create_slot_with_initializer(primary, initializer, primary.shape, dtype, name)
    value = primary.initialized_value() if isinstance(primary, Variable) else primary
    return create_slot(primary, filled(ops.shape(value), dtype), name)


def create_zeros_slot(
    primary: Any, name: str, dtype: Any = None, colocate_with_primary: bool = True
) -> Variable:
    """A slot of zeros, shaped like `primary`."""
    return create_filled_slot(primary, 0, name, dtype)
