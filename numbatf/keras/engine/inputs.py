"""Input: where a functional model starts."""

from __future__ import annotations

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.shapes import TensorShape
from numbatf.keras.defaults import floatx
from numbatf.keras.engine import state, symbols
from numbatf.keras.engine.layer import Layer
from numbatf.keras.engine.nodes import Node

__all__ = ["Input", "InputLayer"]


class InputLayer(Layer):
    """The layer whose output is an `Input`. `input_shape` leaves out the batch axis."""

    def __init__(
        self,
        input_shape: Any = None,
        batch_size: int | None = None,
        dtype: Any = None,
        input_tensor: Any = None,
        sparse: bool | None = None,
        name: str | None = None,
        ragged: bool | None = None,
        type_spec: Any = None,
        **kwargs: Any,
    ) -> None:
        input_shape = kwargs.pop("shape", input_shape)
        whole = kwargs.pop("batch_input_shape", kwargs.pop("batch_shape", None))
        kwargs.pop("optional", None)
        if whole is not None and input_shape is not None:
            raise ValueError("Give an input its shape with the batch axis or without, not both")
        if sparse and ragged:
            raise ValueError("An input cannot be both sparse and ragged")
        like = type_spec if input_tensor is None else input_tensor
        if like is not None:
            if dtype is not None and dtypes.as_dtype(dtype) != like.dtype:
                raise ValueError(f"The input's dtype is {like.dtype.name}, not {dtype}")
            whole, dtype = like.shape, like.dtype
            sparse, ragged = (kind in type(like).__name__ for kind in ("Sparse", "Ragged"))
        elif input_shape is not None:
            whole = TensorShape([batch_size]).concatenate(input_shape)
        name = name or f"input_{state.get_uid('input')}"
        super().__init__(name=name, dtype=dtype or floatx(), **kwargs)
        shape = TensorShape(whole)
        vars(self)["_batch_input_shape"] = None if shape.ndims is None else tuple(shape.as_list())
        self.sparse, self.ragged, self.batch_size = bool(sparse), bool(ragged), batch_size
        self.built = self.supports_masking = True
        if input_tensor is not None and state.in_graph_mode():
            tensor = symbols.distinct(input_tensor)
        else:
            tensor = symbols.new_input(shape, self.dtype, name, self.sparse, self.ragged)
        Node(self, (), {}, tensor)

    def get_output_shape_at(self, node_index: int) -> Any:
        return [self._batch_input_shape]

    get_input_shape_at = get_output_shape_at

    def get_config(self) -> dict[str, Any]:
        return {
            "batch_input_shape": self._batch_input_shape,
            "dtype": self.dtype,
            "sparse": self.sparse,
            "ragged": self.ragged,
            "name": self.name,
        }


def Input(
    shape: Any = None,
    batch_size: int | None = None,
    name: str | None = None,
    dtype: Any = None,
    sparse: bool = False,
    tensor: Any = None,
    ragged: bool = False,
    **kwargs: Any,
) -> Any:
    """A symbolic tensor for layers to be called on. `shape` leaves out the batch axis."""
    if shape is None and tensor is None and all(value is None for value in kwargs.values()):
        raise ValueError("Input needs a `shape`, without the batch axis, as in Input(shape=(784,))")
    return InputLayer(shape, batch_size, dtype, tensor, sparse, name, ragged, **kwargs).output


def input_like(tensor: Any, name: str | None = None) -> Any:
    """A new `Input` of the same kind, shape and dtype."""
    return Input(
        batch_shape=tensor.shape,
        dtype=tensor.dtype,
        name=name,
        sparse=isinstance(tensor, ops.SparseTensor),
        ragged=hasattr(tensor, "row_splits"),
    )
