"""The variables that `get_variable` has made in a graph, by name."""

import enum
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.scopes import GraphKeys
from numbatf.graph.shapes import TensorShape
from numbatf.ops.scoping import initializers, partitioners
from numbatf.ops.scoping.partitioners import PartitionedVariable, PartitionInfo
from numbatf.ops.variable_options import VariableAggregation, VariableSynchronization
from numbatf.ops.variables import Variable

__all__ = ["AUTO_REUSE"]


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE
"""As a scope's `reuse`: get the variable if it exists, and otherwise make it."""


class VariableStore:
    """Decides whether a name means a new variable or an old one."""

    def __init__(self) -> None:
        self._vars: dict[str, Any] = {}
        self._partitioned: dict[str, PartitionedVariable] = {}

    def get(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        regularizer: Any = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Sequence[str] | None = None,
        caching_device: Any = None,
        partitioner: Any = None,
        validate_shape: bool = True,
        use_resource: bool | None = None,
        constraint: Any = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
    ) -> Any:
        """The variable with this full name. A custom getter gets this method as its `getter`."""
        single = functools.partial(
            self._single,
            regularizer=regularizer,
            reuse=reuse,
            trainable=trainable,
            collections=collections,
            caching_device=caching_device,
            validate_shape=validate_shape,
            use_resource=use_resource,
            constraint=constraint,
            synchronization=synchronization,
            aggregation=aggregation,
        )
        shape, dtype = TensorShape(shape), dtypes.as_dtype(dtype).base_dtype
        if shape.ndims == 0:
            partitioner = None
        if name in self._partitioned:
            if partitioner is None and reuse is not True:
                raise ValueError(f"Variable {name} exists in parts, but there is no partitioner")
            found = _reused(name, self._partitioned[name], shape, dtype, reuse)
            counts = found._get_partitions()
            if partitioner and list(partitioner(shape=found.shape, dtype=dtype)) != counts:
                raise ValueError(f"Variable {name} exists, but was cut into {counts} parts")
            return found
        if partitioner is None:
            return single(name, shape, dtype, initializer)
        if name in self._vars:
            raise ValueError(f"There is a partitioner, but variable {name} exists in one piece")
        if reuse is True:
            raise _missing(name)
        with ops.name_scope(None):
            made = _in_parts(single, name, shape, dtype, initializer, partitioner)
        return self._partitioned.setdefault(name, made)

    def _single(
        self,
        name: str,
        shape: TensorShape,
        dtype: DType,
        initializer: Any,
        part: PartitionInfo | None = None,
        *,
        regularizer: Any,
        reuse: Any,
        **options: Any,
    ) -> Any:
        if _is_value(initializer) and shape.ndims is not None:
            raise ValueError(f"The initializer of {name} is a value, so give it no shape")
        # Eager programs may use one name for many variables.
        if name in self._vars and (reuse or not self._vars[name].graph.is_eager):
            return _reused(name, self._vars[name], shape, dtype, reuse)
        if reuse is True:
            raise _missing(name)
        initial, wanted = _initial_value(name, shape, dtype, initializer, part)
        variable = self._vars[name] = Variable(initial, name=name, dtype=wanted, **options)
        if regularizer:
            with ops.init_scope(), ops.name_scope(f"{name}/Regularizer/"):
                loss = regularizer(variable)
                if loss is not None:
                    ops.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
        return variable


def accepts(function: Callable[..., Any], keyword: str) -> bool:
    """Whether a user's function can be given this keyword."""
    parameters = inspect.signature(function).parameters
    return keyword in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def _is_value(initializer: Any) -> bool:
    return initializer is not None and not callable(initializer)


def _missing(name: str) -> ValueError:
    return ValueError(
        f"Variable {name} does not exist, or get_variable did not make it. To make it when it is "
        "missing, open its scope with reuse=tf.AUTO_REUSE."
    )


def _reused(name: str, found: Any, shape: TensorShape, dtype: DType, reuse: Any) -> Any:
    if reuse is False:
        first = next(iter(found)) if isinstance(found, PartitionedVariable) else found
        raise ValueError(
            f"Variable {name} already exists. To share it, open its scope with reuse=True or "
            f"reuse=tf.AUTO_REUSE.\n{first.op.whereabouts()}"
        )
    if not shape.is_compatible_with(found.shape):
        raise ValueError(f"Cannot share variable {name}: its shape is {found.shape}, not {shape}")
    if dtype is not found.dtype.base_dtype:
        raise ValueError(
            f"Cannot share variable {name}: it is {found.dtype.base_dtype.name}, not {dtype.name}"
        )
    return found


def _initial_value(
    name: str, shape: TensorShape, dtype: DType, initializer: Any, part: PartitionInfo | None
) -> tuple[Any, DType | None]:
    """A value or a function for Variable, and the dtype that it must have, if any."""
    if _is_value(initializer):
        return initializer, None
    if initializer is None:
        if dtype.is_complex or dtype.is_quantized:
            raise ValueError(f"Variable {name} needs an initializer: {dtype.name} has no default")
        initializer = initializers.GlorotUniform if dtype.is_floating else initializers.Zeros
    if isinstance(initializer, type):
        initializer = initializer()
    if shape.is_fully_defined():
        wants_part = part is not None or not isinstance(initializer, initializers.Initializer)
        wants_part = wants_part and accepts(initializer, "partition_info")
        extras = {"partition_info": part} if wants_part else {}
        return lambda: initializer(shape.as_list(), dtype=dtype, **extras), dtype
    try:
        inspect.signature(initializer).bind()
    except TypeError:
        raise ValueError(
            f"The shape of the new variable {name} must be fully defined, but is {shape}"
        ) from None
    return initializer, None


def _in_parts(
    single: Callable[..., Variable],
    name: str,
    shape: TensorShape,
    dtype: DType,
    initializer: Any,
    partitioner: Any,
) -> PartitionedVariable:
    if not callable(partitioner):
        raise ValueError(f"A partitioner must be callable, but got {partitioner!r}")
    if _is_value(initializer):
        initializer = ops.convert_to_tensor(initializer, dtype)
        shape = shape.merge_with(initializer.shape)
    if not shape.is_fully_defined() or not shape.ndims:
        raise ValueError(f"Variable {name} cannot be cut into parts, as its shape is {shape}")
    whole = shape.as_list()
    axis, places = partitioners.cut(whole, partitioner(shape=shape, dtype=dtype))
    parts = []
    for at, (offset, size) in enumerate(places):
        part_name = f"{name}/part_{at}"
        if _is_value(initializer):
            with ops.name_scope(f"{part_name}/PartitionedInitializer"):
                piece = ops.slice(initializer, offset, size)
            part = single(part_name, TensorShape(None), dtype, piece)
        else:
            info = PartitionInfo(whole, offset)
            part = single(part_name, TensorShape(size), dtype, initializer, info)
        part._set_save_slice_info(Variable.SaveSliceInfo(name, whole, offset, size))
        parts.append(part)
    return PartitionedVariable(name, shape, parts, axis)
