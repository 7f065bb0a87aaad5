"""The top-level names that load on first use, which keeps `import numbatf` quick."""

from numbatf.autodiff.custom import *
from numbatf.eager import GradientTape, wrap_function
from numbatf.eager.functions import first_function as function
from numbatf.formats import messages as _messages
from numbatf.formats.exports import *
from numbatf.lazy import deferred as _deferred
from numbatf.ops.later import *
from numbatf.parsing import *
from numbatf.pipelines import *
from numbatf.tracking import Module
from numbatf.tracking.templates import make_template

_SUMMARIES = "audio_summary histogram_summary image_summary scalar_summary"
_SWITCHES = "control_flow_v2_enabled", "disable_control_flow_v2", "enable_control_flow_v2"

# Protobuf, for one, loads only for a program that names a message.
__getattr__, __dir__ = _deferred(
    __name__,
    {
        "numbatf.data.specs": ["OptionalSpec", "RaggedTensorSpec", "SparseTensorSpec", "TypeSpec"],
        "numbatf.formats.messages": _messages.TOP_LEVEL,
        "numbatf.summary.older": [*_SUMMARIES.split(), "merge_all_summaries", "merge_summary"],
        "numbatf.version2.callbacks": ["py_function"],
        "numbatf.version2.config": _SWITCHES,
        "numbatf.version2.specs": ["IndexedSlicesSpec"],
    },
)
