"""The top-level names that load on first use, which keeps `import numbatf` quick."""

import typing as _typing

from numbatf.autodiff.custom import *
from numbatf.eager import GradientTape, wrap_function
from numbatf.eager.functions import first_function as function
from numbatf.formats import messages as _messages
from numbatf.formats.exports import *
from numbatf.ops.later import *
from numbatf.parsing import *
from numbatf.pipelines import *
from numbatf.tracking import Module


def __getattr__(name: str) -> _typing.Any:
    """Protobuf loads only for a program that names a message."""
    if name in _messages.TOP_LEVEL:
        return getattr(_messages, name)
    if name.endswith(("_summary", "_summaries")):
        from numbatf.summary import older

        return getattr(older, name)
    if name == "py_function":
        from numbatf.version2.callbacks import py_function

        return py_function
    if name.endswith("Spec"):
        from numbatf.data import specs

        return getattr(specs, name)
    raise AttributeError(name)


def __dir__() -> list[str]:
    return [*globals(), *_messages.TOP_LEVEL]
