"""Lets an object run its own fixed sequence of eager ops as one plan."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from numbatf import eager
from numbatf.graph.concrete import wrap
from numbatf.graph.specs import TensorSpec
from numbatf.tracking import AutoTrackable

_MOST_TRACES = 64


class Fusing(AutoTrackable):
    """A trace holds the attributes as they were, so setting any of them drops the traces."""

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).pop("_self_traces", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {key: item for key, item in vars(self).items() if key != "_self_traces"}

    def _fused(
        self, key: Hashable, body: Callable[..., Any], inputs: Sequence[Any], at_once: bool = False
    ) -> Any:
        """`body(*inputs)`, which gives a tensor or None. `key` stands for all else that it uses.

        Unless `at_once`, shapes that are met only once do not pay for a trace.
        """
        traces = self._table("_self_traces")
        arrays = [x.array for x in inputs]
        key = key, *[(array.shape, array.dtype) for array in arrays]
        trace = traces.get(key)
        if trace is None:
            if key not in traces and not (at_once and len(traces) < _MOST_TRACES):
                if len(traces) < _MOST_TRACES:
                    traces[key] = None
                return body(*inputs)
            specs = [TensorSpec(x.shape, x.dtype) for x in inputs]
            function = eager.function(body, autograph=False)
            trace = traces[key] = function.get_concrete_function(*specs)
        results = trace.run(arrays)
        return wrap(results[0], trace.outputs[0].dtype) if results else None
