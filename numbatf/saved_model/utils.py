"""A tensor as a TensorInfo, which is how a signature names it."""

from typing import Any

from numbatf import ops
from numbatf.formats import messages, tensors
from numbatf.formats.variable_defs import inside
from numbatf.graph.graph import Graph, get_default_graph

__all__ = ["build_tensor_info", "get_tensor_from_tensor_info"]

_SPARSE_PARTS = "indices", "values", "dense_shape"


def build_tensor_info(tensor: Any) -> Any:
    """The TensorInfo of a tensor, a variable or a SparseTensor: its name, dtype and shape."""
    if isinstance(tensor, ops.SparseTensor):
        names = {f"{part}_tensor_name": getattr(tensor, part).name for part in _SPARSE_PARTS}
        encoding: dict[str, Any] = {"coo_sparse": names}
    elif hasattr(tensor, "_as_tensor"):
        encoding = {"name": tensor.name}
    else:
        raise TypeError(f"A TensorInfo describes a Tensor or a SparseTensor, not {tensor!r}")
    shape = tensors.shape_proto(tensor.get_shape().sizes)
    return messages.TensorInfo(dtype=tensor.dtype.as_datatype_enum, tensor_shape=shape, **encoding)


def get_tensor_from_tensor_info(
    tensor_info: Any, graph: Graph | None = None, import_scope: str | None = None
) -> Any:
    """The Tensor or SparseTensor of a graph that a TensorInfo names."""
    graph = graph or get_default_graph()

    def find(name: str) -> Any:
        return graph.get_tensor_by_name(inside(name, import_scope))

    match tensor_info.WhichOneof("encoding"):
        case "name":
            return find(tensor_info.name)
        case "coo_sparse":
            names = [getattr(tensor_info.coo_sparse, f"{x}_tensor_name") for x in _SPARSE_PARTS]
            return ops.SparseTensor(*map(find, names))
    raise ValueError("The TensorInfo names neither a Tensor nor a SparseTensor")
