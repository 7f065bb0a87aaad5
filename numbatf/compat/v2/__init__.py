"""TensorFlow 2's API: `import numbatf.compat.v2 as tf`. It only re-exports."""

import typing as _typing

from numbatf.compat.v2.version import GIT_VERSION as __git_version__
from numbatf.compat.v2.version import VERSION as __version__
from numbatf.lazy import attach as _attach
from numbatf.runtime.modes import enable_v2_behavior

if _typing.TYPE_CHECKING:
    from numbatf.compat.v2.later import *

# These namespaces are the same in both versions, or are Keras's.
__getattr__, __dir__ = _attach(
    __name__,
    audio="numbatf.audio",
    autograph="numbatf.autograph",
    compat="numbatf.compat",
    distribute="numbatf.distribute",
    errors="numbatf.errors",
    initializers="numbatf.keras.initializers",
    lookup="numbatf.lookup",
    losses="numbatf.keras.losses",
    metrics="numbatf.keras.metrics",
    nest="numbatf.nest",
    optimizers="numbatf.keras.optimizers",
    quantization="numbatf.quantization",
    queue="numbatf.queue",
    signal="numbatf.signal",
)
