"""tf.config.experimental, as TensorFlow 2 has it."""

from numbatf.version2.config import LogicalDeviceConfiguration as VirtualDeviceConfiguration
from numbatf.version2.config import (
    enable_op_determinism,
    enable_tensor_float_32_execution,
    get_device_details,
    get_memory_growth,
    get_memory_info,
    get_synchronous_execution,
    get_visible_devices,
    list_logical_devices,
    list_physical_devices,
    reset_memory_stats,
    set_memory_growth,
    set_synchronous_execution,
    set_visible_devices,
    tensor_float_32_execution_enabled,
)
from numbatf.version2.config import (
    get_logical_device_configuration as get_virtual_device_configuration,
)
from numbatf.version2.config import (
    set_logical_device_configuration as set_virtual_device_configuration,
)
