"""What a Session's ConfigProto asks for, and the devices that follow from it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from numbatf.graph import errors
from numbatf.graph.devices import DeviceSpec
from numbatf.graph.tensor import Operation
from numbatf_kernels import threads

_TASK = "/job:localhost/replica:0/task:0"
_NOMINAL_MEMORY = 256 << 20  # what TensorFlow reports for any CPU. It limits nothing.


class DeviceAttributes(NamedTuple):
    """One of a Session's devices."""

    name: str
    device_type: str
    memory_limit_bytes: int
    incarnation: int


@dataclass(frozen=True)
class Settings:
    """The parts of a ConfigProto that have an effect. Its other fields are hints."""

    thread_limit: int | None = None
    cpus: int = 1
    is_soft: bool = False
    logs_placement: bool = False
    places_pruned: bool = False
    adds_shapes: bool = False
    timeout_in_ms: int = 0

    @classmethod
    def of(cls, config: Any) -> "Settings":
        if config is None:
            return cls()
        from numbatf.formats import messages

        config = messages.accept(config, "ConfigProto", "config")
        refuse(cluster_def=config.cluster_def.job)
        cpus, wanted = config.device_count.get("CPU", 1), config.intra_op_parallelism_threads
        if cpus < 1:
            raise errors.InvalidArgumentError(
                None, None, "device_count must leave at least one CPU"
            )
        return cls(
            min(wanted, threads.available()) if wanted > 0 else None,
            cpus,
            config.allow_soft_placement,
            config.log_device_placement,
            config.graph_options.place_pruned_graph,
            config.graph_options.infer_shapes,
            config.operation_timeout_in_ms,
        )

    def devices(self) -> list[DeviceAttributes]:
        return [
            DeviceAttributes(f"{_TASK}/device:CPU:{at}", "CPU", _NOMINAL_MEMORY, os.getpid())
            for at in range(self.cpus)
        ]

    def place(self, ops: Iterable[Operation]) -> None:
        """Checks that each op's device exists, and prints it if that was asked for."""
        chosen = {"": f"{_TASK}/device:CPU:0"}
        for op in ops:
            if op.device not in chosen:
                chosen[op.device] = self._choose(op)
            if self.logs_placement:
                print(f"{op.name}: ({op.type}): {chosen[op.device]}")

    def _choose(self, op: Operation) -> str:
        names, asked = [device.name for device in self.devices()], DeviceSpec.from_string(op.device)
        relaxed = [asked.replace(device_type=None, device_index=None)] * self.is_soft
        for spec in asked, *relaxed:
            for name in names:
                if DeviceSpec.from_string(name).make_merged_spec(spec).to_string() == name:
                    return name
        advice = "" if self.is_soft else " ConfigProto(allow_soft_placement=True) picks another."
        raise errors.InvalidArgumentError(
            None,
            op,
            f"Cannot assign a device for operation {op.name}: it was explicitly assigned to "
            f"{op.device} but available devices are [ {', '.join(names)} ].{advice}",
        )


def refuse(**options: Any) -> None:
    """Raises if any of these options, which numbatf cannot honour, is set."""
    for name, value in options.items():
        if value:
            raise errors.UnimplementedError(None, None, f"numbatf does not support {name}")
