"""tf.config, as TensorFlow 2 has it."""

from numbatf.compat.v2.config import experimental, optimizer, threading
from numbatf.eager import functions_run_eagerly, run_functions_eagerly
from numbatf.eager import functions_run_eagerly as experimental_functions_run_eagerly
from numbatf.eager import run_functions_eagerly as experimental_run_functions_eagerly
from numbatf.version2.config import (
    LogicalDevice,
    LogicalDeviceConfiguration,
    PhysicalDevice,
    experimental_list_devices,
    get_logical_device_configuration,
    get_soft_device_placement,
    get_visible_devices,
    list_logical_devices,
    list_physical_devices,
    set_logical_device_configuration,
    set_soft_device_placement,
    set_visible_devices,
)
