"""A SavedModel of TensorFlow 1, as an object whose functions run eagerly."""

import functools
import types
from collections.abc import Mapping
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.compiler.prune import prune
from numbatf.eager import ConcreteFunction
from numbatf.eager.copying import Copy
from numbatf.graph import nest
from numbatf.graph.concrete import EagerTensor
from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Tensor
from numbatf.runtime.session import Session
from numbatf.saved_model import functions, loader
from numbatf.saved_model.options import Asset
from numbatf.saved_model.restored import UserObject
from numbatf.saved_model.signatures import Signatures
from numbatf.saved_model.utils import get_tensor_from_tensor_info


class SessionModel(UserObject):
    """It is loaded in a Session, from which its variables and tables are then taken over."""

    def __init__(self, folder: str, meta: Any) -> None:
        self.graph = graph = Graph()
        with Session(graph=graph) as session:
            loader.load_meta_graph(session, meta, folder)
            held = [op.outputs[0] for op in graph.get_operations() if op.type == "VariableV2"]
            is_set = session.run(list(map(ops.is_variable_initialized, held)))
            held = [tensor for tensor, ready in zip(held, is_set, strict=True) if ready]
            handles = [
                op.outputs[0]
                for op in graph.get_operations()
                if "Table" in op.type and not op.inputs
            ]
            arrays, tables = session.run([held, handles])
        with ops.name_scope(""):
            self.variables = list(map(_variable, held, arrays))
        paths = loader.asset_paths(meta, folder)
        self.asset_paths = list(map(Asset, paths.values()))
        self._self_state: dict[Tensor, Any] = {
            **dict(zip(held, self.variables, strict=True)),
            **dict(zip(map(graph.as_graph_element, paths), self.asset_paths, strict=True)),
            **{x: EagerTensor(_boxed(y), x.dtype) for x, y in zip(handles, tables, strict=True)},
        }
        self.signatures = Signatures({
            key: functools.partial(self._signature, described)
            for key, described in meta.signature_def.items()
            if not key.startswith("__saved_model")
        })  # fmt: skip

    def _signature(self, described: Any) -> ConcreteFunction:
        def named(infos: Mapping[str, Any]) -> dict[str, Any]:
            return {key: get_tensor_from_tensor_info(infos[key], self.graph) for key in infos}

        return self._function((), named(described.inputs), named(described.outputs), "pruned")

    def prune(self, feeds: Any, fetches: Any, name: str | None = None) -> ConcreteFunction:
        """A function from some tensors of `graph` to others. They may be given by name."""
        feeds, fetches = nest.map_structure(self.graph.as_graph_element, (feeds, fetches))
        return self._function(tuple(nest.flatten(feeds)), {}, fetches, name or "pruned")

    def _function(self, args: Any, kwargs: dict[str, Any], fetches: Any, name: str) -> Any:
        feeds, wanted = nest.flatten((args, kwargs), True), nest.flatten(fetches, True)

        def call(*given: Any, **named: Any) -> Any:
            needed = prune(wanted, feeds).ops
            blank: Any = types.SimpleNamespace(outer_tensors={})
            tensors = nest.flatten((given, named), True)
            copy = Copy(blank, dict(zip(feeds, tensors, strict=True)))
            for op in needed:
                if op.outputs and (state := self._self_state.get(op.outputs[0])) is not None:
                    is_variable = isinstance(state, ops.Variable)
                    found = state._as_tensor(True) if is_variable else ops.identity(state)
                    copy.tensors.setdefault(op.outputs[0], found)
            copy.add(sorted(needed, key=lambda op: op._id))
            return nest.pack_sequence_as(fetches, list(map(copy.tensors.get, wanted)), True)

        specs = tuple(functions.spec_of(x, x.op.name) for x in args)
        with ops.init_scope():
            named = {key: functions.spec_of(x, key) for key, x in kwargs.items()}
            return ConcreteFunction.trace(call, name, specs, named)


def _variable(reference: Tensor, value: Any) -> Any:
    is_trained = getattr(getattr(reference.op, "variable", None), "trainable", False)
    value = ops.constant(value, reference.dtype.base_dtype)
    return ops.Variable(value, is_trained, name=reference.op.name, shape=reference.shape)


def _boxed(handle: Any) -> Any:
    boxed = np.empty((), object)
    boxed[()] = handle.item() if isinstance(handle, np.ndarray) else handle
    return boxed
