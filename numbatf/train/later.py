"""The names of tf.train that load on first use."""

from numbatf.checkpoints import *
from numbatf.formats import messages as _messages
from numbatf.formats.events import summary_iterator
from numbatf.lazy import deferred as _deferred
from numbatf.parsing.contents import match_filenames_once
from numbatf.pipelines.batching import *
from numbatf.pipelines.producers import *
from numbatf.pipelines.runners import *
from numbatf.supervision import *
from numbatf.train.adaptive import *
from numbatf.train.averages import *
from numbatf.train.decays import *

_MESSAGES = "ClusterDef", "JobDef", "SaverDef", "ServerDef", *_messages.OF_EXAMPLES

# Protobuf loads only for a program that names a message.
__getattr__, __dir__ = _deferred(
    __name__, {"numbatf.formats.messages": _MESSAGES, "numbatf.summary.older": ["SummaryWriter"]}
)
