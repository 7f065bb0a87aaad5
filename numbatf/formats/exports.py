"""The formats' top-level names."""

from numbatf.formats.importing import import_graph_def
from numbatf.formats.tensors import make_ndarray, make_tensor_proto, parse_tensor, serialize_tensor
from numbatf.formats.versions import *
from numbatf.formats.versions import CXX11_ABI_FLAG, MONOLITHIC_BUILD
from numbatf.graph.devices import DeviceSpec
from numbatf.graph.placing import colocate_with, container, device
from numbatf.graph.specs import TensorSpec
from numbatf.runtime.handles import *
