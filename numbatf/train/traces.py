"""Runs a fixed sequence of eager ops, such as an optimizer's step, as one plan."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import replicas
from numbatf.graph.concrete import wrap
from numbatf.graph.specs import TensorSpec
from numbatf.ops.indexed_slices import IndexedSlices

_MOST = 64


def _padded(values: Any, indices: Any) -> tuple[Any, Any]:
    """The same gradient with a power of two of rows, so that few plans serve all lengths."""
    rows, places = values._peek(), indices._peek()
    if places.ndim != 1 or not places.size:
        return values, indices
    spare = (1 << (places.size - 1).bit_length()) - places.size
    rows = np.concatenate([rows, np.zeros((spare, *rows.shape[1:]), rows.dtype)])
    places = np.concatenate([places, places[:1].repeat(spare)])
    return wrap(rows, values.dtype), wrap(places, indices.dtype)


class Traces(dict[Hashable, Any]):
    """The plans of one object, by what they were traced for. A copy starts with none."""

    def __init__(self) -> None:
        self._row_counts: dict[int, Any] = {}  # of each variable's first sparse gradient

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Traces, ()

    def run(
        self, key: Hashable, body: Callable[..., Any], inputs: Sequence[Any], at_once: bool = False
    ) -> Any:
        """`body(*inputs)`, which gives a tensor or None. `key` stands for all else that it uses.

        Unless `at_once`, shapes that are met only once do not pay for a trace. No tape sees a plan.
        """
        if replicas.has_peers():
            return body(*inputs)
        key = key, *[(x.sizes, x.dtype) for x in inputs]
        trace = self.get(key)
        if trace is None:
            has_room = len(self) < _MOST
            if key not in self and not (at_once and has_room):
                if has_room:
                    self[key] = None
                return body(*inputs)
            from numbatf.eager import ConcreteFunction

            specs = [TensorSpec(x.shape, x.dtype) for x in inputs]
            trace = self[key] = ConcreteFunction.trace(body, "fused", tuple(specs), {})
        results = trace.run([x.array for x in inputs])
        return wrap(results[0], trace.outputs[0].dtype) if results else None

    def step(
        self, key: Hashable, body: Callable[..., Any], pairs: Sequence[Any], *more: Any
    ) -> None:
        """`body(pairs, *more)`, for (gradient, variable) pairs and any more tensors."""
        inputs, layout = list[Any](), []
        for grad, variable in pairs:
            is_sparse = isinstance(grad, IndexedSlices)
            layout.append((id(variable), is_sparse))
            if is_sparse:
                values, indices = map(ops.convert_to_tensor, (grad.values, grad.indices))
                is_usual = self._row_counts.setdefault(id(variable), indices.sizes) == indices.sizes
                inputs += (values, indices) if is_usual else _padded(values, indices)
            else:
                inputs.append(ops.convert_to_tensor(grad, dtype_hint=variable.dtype))

        def step(*tensors: Any) -> None:
            rest = iter(tensors)
            traced = [
                (
                    IndexedSlices(next(rest), next(rest), ops.shape(v))
                    if is_sparse
                    else next(rest),
                    v,
                )
                for (_, is_sparse), (_, v) in zip(layout, pairs, strict=True)
            ]
            body(traced, *rest)

        self.run((key, *layout), step, [*inputs, *more], at_once=True)
