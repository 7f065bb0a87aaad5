"""What a Session's ConfigProto asks for, and the devices that follow from it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from numbatf.graph import errors
from numbatf.graph.devices import DeviceSpec
from numbatf.graph.tensor import Operation
from numbatf.runtime import gpus
from numbatf_kernels import threads

_TASK = "/job:localhost/replica:0/task:0"
_NOMINAL_MEMORY = 256 << 20  # what TensorFlow reports for any CPU. It limits nothing.


class DeviceAttributes(NamedTuple):
    """One of a Session's devices."""

    name: str
    device_type: str
    memory_limit_bytes: int
    incarnation: int
    physical_device_desc: str = ""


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
    most_gpus: int | None = None
    gpu_numbers: tuple[int, ...] | None = None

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
        settings = cls(
            min(wanted, threads.available()) if wanted > 0 else None,
            cpus,
            config.allow_soft_placement,
            config.log_device_placement,
            config.graph_options.place_pruned_graph,
            config.graph_options.infer_shapes,
            config.operation_timeout_in_ms,
            config.device_count.get("GPU"),
            _gpu_numbers(config.gpu_options.visible_device_list),
        )
        if (fraction := config.gpu_options.per_process_gpu_memory_fraction) > 0:
            for device in settings.gpus():
                device.limit = int(fraction * device.total_bytes)
        return settings

    def gpus(self) -> list[Any]:
        """The GPUs that ops may use, in the order of their numbers."""
        if self.most_gpus == 0:
            return []
        found = gpus.found()
        numbers = self.gpu_numbers or range(len(found))
        return [found[at] for at in numbers if at not in gpus.hidden][: self.most_gpus]

    def devices(self) -> list[DeviceAttributes]:
        found = [
            DeviceAttributes(f"{_TASK}/device:CPU:{at}", "CPU", _NOMINAL_MEMORY, os.getpid())
            for at in range(self.cpus)
        ]
        for at, gpu in enumerate(self.gpus()):
            capability = "{}.{}".format(*gpu.capability)
            description = f"device: {at}, name: {gpu.name}, compute capability: {capability}"
            name, memory = f"{_TASK}/device:GPU:{at}", gpu.limit or gpu.total_bytes
            found.append(DeviceAttributes(name, "GPU", memory, os.getpid(), description))
        return found

    def place(self, ops: Iterable[Operation]) -> None:
        """Checks that each op's device exists, and prints it if that was asked for."""
        chosen = {"": f"{_TASK}/device:CPU:0"}
        for op in ops:
            if op.device not in chosen:
                chosen[op.device] = self._choose(op)
            # With a GPU, where an op runs is known only once it is planned.
            if self.logs_placement and not gpus.found():
                print(f"{op.name}: ({op.type}): {chosen[op.device]}")

    def log(self, op: Operation, gpu: Any) -> None:
        """Prints that an op was planned for a GPU, or else for the CPU."""
        device = "CPU:0" if gpu is None else f"GPU:{self.gpus().index(gpu)}"
        print(f"{op.name}: ({op.type}): {_TASK}/device:{device}")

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


def _gpu_numbers(text: str) -> tuple[int, ...] | None:
    """A visible_device_list, which is not looked at where there is no GPU."""
    count = len(gpus.found()) if text else 0
    if not count:
        return None
    parts = [part.strip() for part in text.split(",")]
    if len(set(parts)) < len(parts) or not set(parts) <= set(map(str, range(count))):
        message = f"visible_device_list must list distinct numbers below {count}, but is {text!r}"
        raise errors.InvalidArgumentError(None, None, message)
    return tuple(map(int, parts))


def refuse(**options: Any) -> None:
    """Raises if any of these options, which numbatf cannot honour, is set."""
    for name, value in options.items():
        if value:
            raise errors.UnimplementedError(None, None, f"numbatf does not support {name}")
