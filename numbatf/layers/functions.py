"""The functions of tf.layers: each makes a layer and calls it once."""

import inspect
from collections.abc import Callable
from typing import Any

from numbatf.layers import scoped
from numbatf.layers.base import Layer
from numbatf.layers.component import snake_case

__all__ = [
    "average_pooling1d",
    "average_pooling2d",
    "average_pooling3d",
    "batch_normalization",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "dense",
    "dropout",
    "flatten",
    "max_pooling1d",
    "max_pooling2d",
    "max_pooling3d",
    "separable_conv1d",
    "separable_conv2d",
]

_EXTRAS = {"inputs": inspect.Parameter.empty, "training": False, "reuse": None}


def function_of(kind: type[Layer], order: str = "") -> Callable[..., Any]:
    """The function that takes the inputs and then the class's arguments.

    The parameters named in `order` come last, in that order. They may include `training`, which
    goes to the call, and `reuse`. With `reuse` the name is exactly the variable scope's, so that a
    second call can find the first one's weights.
    """
    own = dict(inspect.signature(kind.__init__).parameters)
    del own["self"], own["kwargs"]
    names = ["inputs", *(name for name in own if name not in order.split()), *order.split()]
    ordinary = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature(
        [
            own.get(name) or inspect.Parameter(name, ordinary, default=_EXTRAS[name])
            for name in names
        ]
    )
    label = snake_case(kind.__name__)

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{label}(): {error}") from None
        inputs = given.pop("inputs")
        flags = {"training": given.pop("training")} if "training" in given else {}
        if "reuse" in names:
            given.update(_reuse=given.pop("reuse", None), _scope=given.get("name"))
        return kind(**given)(inputs, **flags)

    function.__name__ = function.__qualname__ = label
    function.__doc__ = kind.__doc__
    vars(function)["__signature__"] = signature
    return function


def flatten(inputs: Any, name: Any = None, data_format: str = "channels_last") -> Any:
    """Makes each example a vector."""
    return scoped.Flatten(data_format, name=name)(inputs)


dense = function_of(scoped.Dense, "reuse")
dropout = function_of(scoped.Dropout, "training name")
batch_normalization = function_of(
    scoped.BatchNormalization,
    "training trainable name reuse renorm renorm_clipping renorm_momentum fused "
    "virtual_batch_size adjustment",
)
conv1d = function_of(scoped.Conv1D, "reuse")
conv2d = function_of(scoped.Conv2D, "reuse")
conv3d = function_of(scoped.Conv3D, "reuse")
conv2d_transpose = function_of(scoped.Conv2DTranspose, "reuse")
conv3d_transpose = function_of(scoped.Conv3DTranspose, "reuse")
separable_conv1d = function_of(scoped.SeparableConv1D, "reuse")
separable_conv2d = function_of(scoped.SeparableConv2D, "reuse")
max_pooling1d = function_of(scoped.MaxPooling1D)
max_pooling2d = function_of(scoped.MaxPooling2D)
max_pooling3d = function_of(scoped.MaxPooling3D)
average_pooling1d = function_of(scoped.AveragePooling1D)
average_pooling2d = function_of(scoped.AveragePooling2D)
average_pooling3d = function_of(scoped.AveragePooling3D)
