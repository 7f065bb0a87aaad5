"""The base of the objects that run their eager updates as one plan."""

from typing import Any

from numbatf.tracking import AutoTrackable
from numbatf.train.traces import Traces


class Fusing(AutoTrackable):
    """A trace holds the attributes as they were, so setting any of them drops the traces."""

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).pop("_self_traces", None)
        super().__setattr__(name, value)

    @property
    def _traces(self) -> Traces:
        return vars(self).get("_self_traces") or vars(self).setdefault("_self_traces", Traces())
