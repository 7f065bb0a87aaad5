"""Functions that TensorFlow does not export, but that programs import from its source tree."""

from collections.abc import Iterable
from typing import Any

from numbatf import ops
from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Tensor
from numbatf.runtime.session import Session


def list_local_devices(session_config: Any = None) -> list[Any]:
    """A DeviceAttributes message for each device of this machine."""
    from numbatf.formats import messages

    with Session(graph=Graph(), config=session_config) as session:
        return [
            messages.DeviceAttributes(
                name="/" + device.name.rpartition("/")[2],
                device_type=device.device_type,
                memory_limit=device.memory_limit_bytes,
                incarnation=device.incarnation,
                physical_device_desc=device.physical_device_desc,
            )
            for device in session.list_devices()
        ]


def convert_n_to_tensor(
    values: Iterable[Any], dtype: Any = None, name: str | None = None, preferred_dtype: Any = None
) -> list[Tensor]:
    """Each of `values` as a tensor."""
    return [
        ops.convert_to_tensor(value, dtype, name and f"{name}_{at}", preferred_dtype)
        for at, value in enumerate(values)
    ]
