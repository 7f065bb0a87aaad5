"""The names of tf.train that load on first use."""

import typing as _typing

from numbatf.checkpoints import *
from numbatf.formats import messages as _messages
from numbatf.formats.events import summary_iterator
from numbatf.parsing.contents import match_filenames_once
from numbatf.pipelines.batching import *
from numbatf.pipelines.producers import *
from numbatf.pipelines.runners import *
from numbatf.supervision import *
from numbatf.train.adaptive import *
from numbatf.train.averages import *
from numbatf.train.decays import *

_MESSAGES = "ClusterDef", "JobDef", "SaverDef", "ServerDef", *_messages.OF_EXAMPLES


def __getattr__(name: str) -> _typing.Any:
    """Protobuf loads only for a program that names a message."""
    if name in _MESSAGES:
        return getattr(_messages, name)
    if name == "SummaryWriter":  # its name before TensorFlow 1.0
        from numbatf.summary import FileWriter

        return FileWriter
    raise AttributeError(name)


def __dir__() -> list[str]:
    return [*globals(), *_MESSAGES]
