# Written by `python -m tools.stubs`.
"""tf.config, as TensorFlow 2 has it."""
from numbatf.compat.v2.config import experimental as experimental
from numbatf.compat.v2.config import optimizer as optimizer
from numbatf.compat.v2.config import threading as threading
from numbatf.eager.functions import functions_run_eagerly as _experimental_functions_run_eagerly
from numbatf.eager.functions import functions_run_eagerly as functions_run_eagerly
from numbatf.eager.functions import run_functions_eagerly as _experimental_run_functions_eagerly
from numbatf.eager.functions import run_functions_eagerly as run_functions_eagerly
from numbatf.version2.config import LogicalDevice as LogicalDevice
from numbatf.version2.config import LogicalDeviceConfiguration as LogicalDeviceConfiguration
from numbatf.version2.config import PhysicalDevice as PhysicalDevice
from numbatf.version2.config import experimental_list_devices as experimental_list_devices
from numbatf.version2.config import get_logical_device_configuration as get_logical_device_configuration
from numbatf.version2.config import get_soft_device_placement as get_soft_device_placement
from numbatf.version2.config import get_visible_devices as get_visible_devices
from numbatf.version2.config import list_logical_devices as list_logical_devices
from numbatf.version2.config import list_physical_devices as list_physical_devices
from numbatf.version2.config import set_logical_device_configuration as set_logical_device_configuration
from numbatf.version2.config import set_soft_device_placement as set_soft_device_placement
from numbatf.version2.config import set_visible_devices as set_visible_devices
experimental_functions_run_eagerly = _experimental_functions_run_eagerly
experimental_run_functions_eagerly = _experimental_run_functions_eagerly
