"""tf.config: the devices, the threads, and the options that are only hints to numbatf."""

import contextlib
from typing import Any, NamedTuple

from numbatf.graph.devices import DeviceSpec
from numbatf.runtime import gpus
from numbatf.runtime.modes import executing_eagerly_outside_functions
from numbatf.runtime.recipes import MACHINE
from numbatf_kernels import threads


class PhysicalDevice(NamedTuple):
    """A piece of hardware."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """What `tf.device` can name. A physical device may be made into several."""

    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    """How one logical device is made from a physical one. The limit is in megabytes."""

    memory_limit: float | None = None
    experimental_priority: int | None = None
    experimental_device_ordinal: int | None = None


_hidden: set[PhysicalDevice] = set()
_parts: dict[PhysicalDevice, list[LogicalDeviceConfiguration]] = {}
_growing: dict[PhysicalDevice, bool] = {}
_options: dict[str, Any] = {}


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The devices of this machine, or those of one type, such as "GPU"."""
    names = [("CPU", 0), *(("GPU", at) for at in range(len(gpus.found())))]
    return [
        PhysicalDevice(f"/physical_device:{kind}:{at}", kind)
        for kind, at in names
        if device_type in (None, kind)
    ]


def _gpu(device: PhysicalDevice) -> Any:
    return gpus.found()[list_physical_devices("GPU").index(device)]


def _known(device: Any) -> PhysicalDevice:
    if device not in list_physical_devices():
        raise ValueError(f"Unrecognized device: {device!r}")
    return device


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The physical devices that ops may use."""
    return [device for device in list_physical_devices(device_type) if device not in _hidden]


def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    """Hides all the other devices, or all the others of one type."""
    shown = set(map(_known, devices if isinstance(devices, list) else [devices]))
    if any(device_type not in (None, device.device_type) for device in shown):
        raise ValueError(f"The devices must be of the type {device_type}, but are {devices}")
    _hidden.update(list_physical_devices(device_type))
    _hidden.difference_update(shown)
    gpus.hidden = {at for at, gpu in enumerate(list_physical_devices("GPU")) if gpu in _hidden}


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The devices that the visible ones are made into."""
    kinds = [
        device.device_type
        for device in get_visible_devices(device_type)
        for _ in _parts.get(device, [None])
    ]
    return [
        LogicalDevice(f"/device:{kind}:{kinds[:at].count(kind)}", kind)
        for at, kind in enumerate(kinds)
    ]


def get_logical_device_configuration(device: Any) -> list[LogicalDeviceConfiguration] | None:
    """What `set_logical_device_configuration` was given, or None."""
    return _parts.get(_known(device))


def set_logical_device_configuration(device: Any, logical_devices: Any) -> None:
    """Makes a device into several, which share it."""
    is_cpu = _known(device).device_type == "CPU"
    if any((part.memory_limit is None) != is_cpu for part in logical_devices):
        raise ValueError("Each part of a GPU needs a memory_limit, and no part of a CPU takes one")
    _parts[device] = list(logical_devices)
    if not is_cpu:
        _gpu(device).limit = int(sum(part.memory_limit for part in logical_devices) * 2**20)


def get_memory_growth(device: Any) -> bool | None:
    """What `set_memory_growth` was given, or None."""
    return _growing.get(_known(device))


def set_memory_growth(device: Any, enable: bool) -> None:
    """numbatf always takes a GPU's memory only as it needs it, so this changes nothing."""
    if _known(device).device_type != "GPU":
        raise ValueError("Cannot set memory growth on non-GPU and non-Pluggable devices")
    _growing[device] = enable


def get_device_details(device: Any) -> dict[str, Any]:
    """What is known of a device. Nothing is of a CPU."""
    if _known(device).device_type == "CPU":
        return {}
    return {"device_name": _gpu(device).name, "compute_capability": _gpu(device).capability}


def _named_gpu(device: str) -> Any:
    spec, visible = DeviceSpec.from_string(device), get_visible_devices("GPU")
    if spec.device_type != "GPU" or spec.device_index not in range(len(visible)):
        raise ValueError(f"Memory is counted only on a GPU, and there is none called {device!r}")
    return _gpu(visible[spec.device_index or 0])


def get_memory_info(device: str) -> dict[str, int]:
    """The "current" and "peak" bytes that numbatf holds on a GPU such as "GPU:0"."""
    return {"current": _named_gpu(device).used, "peak": _named_gpu(device).peak}


def reset_memory_stats(device: str) -> None:
    """Makes a GPU's peak its current use."""
    _named_gpu(device).peak = _named_gpu(device).used


def get_intra_op_parallelism_threads() -> int:
    """How many threads one op may use, or 0 for all."""
    return _options.get("intra_op_threads", 0)


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Limits the threads of eager ops and of tf.functions. 0 lifts the limit."""
    _options["intra_op_threads"] = num_threads
    MACHINE.thread_limit = min(num_threads, threads.available()) if num_threads > 0 else None


def get_inter_op_parallelism_threads() -> int:
    """What `set_inter_op_parallelism_threads` was given."""
    return _options.get("inter_op_threads", 0)


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Ops run one at a time, which is within any limit."""
    _options["inter_op_threads"] = num_threads


def get_soft_device_placement() -> bool:
    """What `set_soft_device_placement` was given."""
    return _options.get("soft_placement", True)


def set_soft_device_placement(enabled: bool) -> None:
    """A hint: an eager op whose device is missing always runs on another."""
    _options["soft_placement"] = enabled


def experimental_list_devices() -> list[str]:
    """The full names of the devices."""
    return [device.name for device in MACHINE.settings.devices()]


def control_flow_v2_enabled() -> bool:
    """What was last chosen, and otherwise whether execution is eager."""
    return _options.get("control_flow_v2", executing_eagerly_outside_functions())


def enable_control_flow_v2() -> None:
    """A hint: a cond or a loop is always one op with graphs of its own."""
    _options["control_flow_v2"] = True


def disable_control_flow_v2() -> None:
    """A hint: a cond or a loop stays one op, which a GraphDef holds as Switch and Merge nodes."""
    _options["control_flow_v2"] = False


def output_all_intermediates(state: bool | None) -> None:
    """A hint: a cond or a loop gains the outputs that its gradient needs, whenever it is taken."""


def get_jit() -> str:
    """What `set_jit` was given: "autoclustering", or the empty string."""
    return "autoclustering" if _options.get("jit") else ""


def set_jit(enabled: Any) -> None:
    """A hint: graphs are always compiled."""
    _options["jit"] = enabled


def get_experimental_options() -> dict[str, Any]:
    """All that `set_experimental_options` was given."""
    return dict(_options.get("rewrites", {}))


def set_experimental_options(options: dict[str, Any]) -> None:
    """Hints for TensorFlow's graph rewrites. numbatf has its own, which keep the precision."""
    _options["rewrites"] = get_experimental_options() | options


def tensor_float_32_execution_enabled() -> bool:
    """What `enable_tensor_float_32_execution` was given."""
    return _options.get("tensor_float_32", True)


def enable_tensor_float_32_execution(enabled: bool) -> None:
    """Lets cuBLAS round the inputs of float32 products to 10 bits. Until it is called, none is."""
    _options["tensor_float_32"] = enabled
    for gpu in gpus.found():
        gpu.allows_tf32 = bool(enabled)


def enable_op_determinism() -> None:
    """Changes nothing: on one machine, the same inputs and seeds always give the same bits."""


def get_synchronous_execution() -> bool:
    """What `set_synchronous_execution` was given."""
    return _options.get("synchronous") is not False


def set_synchronous_execution(enable: bool | None) -> None:
    """A permission that numbatf does not use: an op reports its errors before it returns."""
    _options["synchronous"] = enable


def async_scope() -> contextlib.AbstractContextManager[None]:
    """A block in which ops may return before they end, which numbatf's never do."""
    return contextlib.nullcontext()


def async_clear_error() -> None:
    """No error is ever left over from an earlier op, so there is none to clear."""


def is_traceback_filtering_enabled() -> bool:
    """Whether `enable_traceback_filtering` was called last, or neither was."""
    return _options.get("short_tracebacks", True)


def enable_traceback_filtering() -> None:
    """A hint: it is `numbatf run` that leaves numbatf's frames out of a traceback."""
    _options["short_tracebacks"] = True


def disable_traceback_filtering() -> None:
    """A hint: `numbatf run --full-traceback` shows all the frames."""
    _options["short_tracebacks"] = False
