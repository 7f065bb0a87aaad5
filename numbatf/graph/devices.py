"""The names of devices, and how `tf.device` blocks choose one for an op."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

_FIELDS = ("job", "replica", "task", "device_type", "device_index")


class DeviceSpec:
    """A device's name, any part of which may be left open: /job:a/replica:0/task:0/device:CPU:0."""

    def __init__(
        self,
        job: Any = None,
        replica: Any = None,
        task: Any = None,
        device_type: str | None = None,
        device_index: Any = None,
    ) -> None:
        self.job = None if job is None else str(job)
        self.replica, self.task, self.device_index = (
            None if number is None else int(number) for number in (replica, task, device_index)
        )
        self.device_type = device_type.upper() if device_type in ("cpu", "gpu") else device_type

    @classmethod
    def from_string(cls, spec: str) -> DeviceSpec:
        """The parts of a name, which may have the short form /gpu:0."""
        found: dict[str, Any] = {}
        for part in filter(None, spec.split("/")):
            key, *values = part.split(":")
            if key in _FIELDS[:3] and len(values) == 1:
                found[key] = values[0]
                continue
            if key == "device" and len(values) == 2:
                key, *values = values
            elif key.upper() not in ("CPU", "GPU") or len(values) > 1:
                raise ValueError(f"Unknown attribute: '{key}' in '{spec}'")
            else:
                key = key.upper()
            if "device_type" in found:
                raise ValueError(f"Cannot specify multiple device types: {spec}")
            found.update(device_type=key, device_index=None if values in ([], ["*"]) else values[0])
        return cls(**found)

    def parse_from_string(self, spec: str) -> DeviceSpec:
        """Takes all its parts from a name, and returns itself."""
        vars(self).update(vars(self.from_string(spec)))
        return self

    def to_string(self) -> str:
        text = "".join(
            f"/{key}:{value}" for key, value in self._given().items() if key in _FIELDS[:3]
        )
        if self.device_type is None:
            return text
        index = "*" if self.device_index is None else self.device_index
        return f"{text}/device:{self.device_type}:{index}"

    def replace(self, **kwargs: Any) -> DeviceSpec:
        """A copy with some parts changed."""
        return type(self)(**{**self._given(), **kwargs})

    def make_merged_spec(self, dev: DeviceSpec) -> DeviceSpec:
        """A copy with the parts that `dev` has."""
        return self.replace(**dev._given())

    def merge_from(self, dev: DeviceSpec) -> None:
        """Takes the parts that `dev` has."""
        vars(self).update(dev._given())

    def _given(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _FIELDS if getattr(self, key) is not None}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and self.to_string() == other.to_string()

    def __hash__(self) -> int:
        return hash(self.to_string())

    def __repr__(self) -> str:
        return f"<DeviceSpec {self.to_string()!r}>"


def device_name(device: DeviceSpec | str | None) -> str:
    """A name, or what stands for one, as a string."""
    return device.to_string() if isinstance(device, DeviceSpec) else device or ""


@functools.lru_cache(maxsize=1024)
def merged(outer: str, inner: str = "") -> str:
    """The full form of a name with the parts of both, those of `inner` first."""
    return DeviceSpec.from_string(outer).make_merged_spec(DeviceSpec.from_string(inner)).to_string()


def place(op: Any, blocks: Sequence[Any]) -> None:
    """Applies names and functions to `op.device`, from the innermost block outwards."""
    for block in reversed(blocks):
        op._set_device(block(op) if callable(block) else merged(block, op.device))
