"""Runs the eager calls of built-in optimizers, metrics and losses as one plan each."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from numbatf.keras.defaults import epsilon
from numbatf.tracking import AutoTrackable
from numbatf.train.traces import Traces

_MARKS = "_keras_logits", "_keras_mask"


class Fusing(AutoTrackable):
    """A trace holds the attributes as they were, so setting any of them drops the traces."""

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).pop("_self_traces", None)
        super().__setattr__(name, value)

    @property
    def _traces(self) -> Traces:
        return vars(self).get("_self_traces") or vars(self).setdefault("_self_traces", Traces())


def run_marked(
    traces: Traces, key: Hashable, body: Callable[..., Any], batch: Sequence[Any]
) -> Any:
    """`body(*batch)` through `traces`, for tensors that may be None or carry logits and masks."""
    places = [(at, "") for at, x in enumerate(batch) if x is not None]
    places += [
        (at, mark)
        for at, _ in places
        for mark in _MARKS
        if getattr(batch[at], mark, None) is not None
    ]

    def marked(*given: Any) -> Any:
        found: list[Any] = [None] * len(batch)
        for (at, mark), x in zip(places, given, strict=True):
            if mark:
                setattr(found[at], mark, x)
            else:
                found[at] = x
        return body(*found)

    inputs = [getattr(batch[at], mark) if mark else batch[at] for at, mark in places]
    return traces.run((key, epsilon(), *places), marked, inputs)
