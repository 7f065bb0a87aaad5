"""TensorFlow 2's summary writers, to which summaries go as their ops run."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.formats import messages
from numbatf.formats.events import EventFile
from numbatf.graph import dtypes, errors, sizes
from numbatf.graph.context import Context
from numbatf.graph.convert import make_constant
from numbatf.graph.graph import get_default_graph
from numbatf.graph.record import Op
from numbatf.graph.tensor import Tensor
from numbatf.ops.handles import held
from numbatf.summary import encoding


class _Defaults(threading.local):
    writer: SummaryWriter | None = None
    step: Any = None
    condition: Any = True


_defaults = _Defaults()
_serials = itertools.count()

WRITE = Op(
    "WriteRawProtoSummary", "writer: resource, step: int64, tensor: string ->", stateful=True
)
WRITE.no_gradient()


@WRITE.shape
def _(writer: sizes.Shape, step: sizes.Shape, summaries: sizes.Shape) -> None:
    sizes.with_rank(step, 0, "step")


@WRITE.host
def _(writer: np.ndarray, step: np.ndarray, summaries: np.ndarray, *, context: Context) -> None:
    summary = encoding.parsed(messages.Summary, b"".join(summaries.flat))
    if not held(writer, EventFile, "a summary writer").write(
        _event(step=int(step), summary=summary)
    ):
        raise context.error("the summary writer is closed", errors.NotFoundError)


def _event(**content: Any) -> Any:
    return messages.Event(wall_time=time.time(), **content)


class SummaryWriter:
    """Where summaries go while it is the default. This base class drops them."""

    _file: EventFile | None = None

    def set_as_default(self, step: Any = None) -> None:
        """Makes this the thread's writer from now on, and `step` the default step if given."""
        if self._file is not None and self._file.closed:
            raise RuntimeError("The SummaryWriter is already closed")
        _defaults.writer = self
        _defaults.step = _defaults.step if step is None else step

    @contextlib.contextmanager
    def as_default(self, step: Any = None) -> Iterator[SummaryWriter]:
        """As `set_as_default`, for the length of a block."""
        writer, outer_step = _defaults.writer, _defaults.step
        self.set_as_default(step)
        try:
            yield self
        finally:
            _defaults.writer = writer
            _defaults.step = _defaults.step if step is None else outer_step

    def init(self) -> Any:
        """The file is made with the writer, so in a graph this op does nothing."""
        return ops.no_op()

    def flush(self) -> Any:
        """No event is ever held back, so in a graph this op does nothing."""
        return ops.no_op()

    def close(self) -> Any:
        """Closes the file. In a graph, which may not have run yet, that is left to the exit."""
        if self._file is not None and get_default_graph().is_eager:
            self._file.close()
        return ops.no_op()


def create_file_writer(
    logdir: Any,
    max_queue: Any = None,
    flush_millis: Any = None,
    filename_suffix: Any = None,
    name: str | None = None,
    experimental_trackable: bool = False,
    experimental_mesh: Any = None,
) -> SummaryWriter:
    """A writer to a new file in `logdir`. Each event is written at once."""
    folder, suffix = ops.get_static_value(logdir), ops.get_static_value(filename_suffix) or ".v2"
    if folder is None:
        raise ValueError("logdir must be a path that is known when the writer is made")
    writer = SummaryWriter()
    writer._file = EventFile(
        os.fsdecode(folder), f".{os.getpid()}.{next(_serials)}{os.fsdecode(suffix)}"
    )
    return writer


def create_noop_writer() -> SummaryWriter:
    """A writer that drops all summaries."""
    return SummaryWriter()


def flush(writer: SummaryWriter | None = None, name: str | None = None) -> Any:
    """No event is ever held back, so in a graph this op does nothing."""
    return ops.no_op(name)


def get_step() -> Any:
    """The thread's default step, or None."""
    return _defaults.step


def set_step(step: Any) -> None:
    """Sets the step of the summaries that give none. For a tf.function it should be a variable."""
    _defaults.step = step


@contextlib.contextmanager
def record_if(condition: Any) -> Iterator[None]:
    """Summaries inside are written only if a bool, a tensor, or a function of nothing holds."""
    outer, _defaults.condition = _defaults.condition, condition
    try:
        yield
    finally:
        _defaults.condition = outer


def default_file() -> EventFile | None:
    return None if _defaults.writer is None else _defaults.writer._file


def should_record_summaries() -> Tensor:
    """Whether there is a default writer, and the condition of `record_if` holds."""
    condition = default_file() is not None and _defaults.condition
    return ops.convert_to_tensor(condition() if callable(condition) else condition, dtypes.bool)


@contextlib.contextmanager
def summary_scope(
    name: str, default_name: str = "summary", values: Any = None
) -> Iterator[tuple[str, str]]:
    """Gives a summary's tag, which has the name scope in front, and a scope for its ops."""
    name, outer = name or default_name, get_default_graph().get_name_scope()
    with ops.name_scope(
        re.sub(r"[^-_/.A-Za-z0-9]", "", name).strip("-_/") or default_name
    ) as scope:
        yield f"{outer}/{name}" if outer else name, scope


def _written(summaries: Callable[[], Any], step: Any, name: str | None) -> Tensor:
    """Builds the summaries only where they are wanted. The result says whether they were."""
    file, step = default_file(), _defaults.step if step is None else step
    if file is None:
        return ops.constant(False)

    def record() -> Tensor:
        if step is None:
            raise ValueError(
                "No step set. Please specify one either through the `step` argument or through "
                "tf.summary.experimental.set_step()"
            )
        handle = make_constant(np.array(file, object), dtypes.resource, "writer")
        done = WRITE(handle, ops.cast(step, dtypes.int64), summaries(), name=name)
        with ops.control_dependencies([] if done is None else [done]):
            return ops.identity(True)

    wanted = should_record_summaries()
    if (known := ops.get_static_value(wanted)) is None:
        result = ops.cond(wanted, record, lambda: ops.constant(False))
    else:
        result = record() if known else wanted
    if not get_default_graph().orders_effects:
        ops.add_to_collection("_SUMMARY_V2", result)
    return result


def write(
    tag: str, tensor: Any, step: Any = None, metadata: Any = None, name: str | None = None
) -> Tensor:
    """Writes a tensor, or what a function of nothing gives, to the default writer."""
    about = metadata.SerializeToString() if hasattr(metadata, "SerializeToString") else metadata

    def summary() -> Tensor:
        return encoding.TENSOR(tag, tensor() if callable(tensor) else tensor, about or b"")

    return _written(summary, step, name)


def write_raw_pb(tensor: Any, step: Any = None, name: str | None = None) -> Tensor:
    """Writes serialized Summary messages to the default writer."""
    return _written(lambda: tensor, step, name)


def graph(graph_data: Any) -> bool:
    """Writes a Graph or a GraphDef to the default writer. Returns whether there is one."""
    if not get_default_graph().is_eager:
        raise ValueError("tf.summary.graph works only in eager execution")
    file = default_file()
    if file is None or not should_record_summaries():
        return False
    if hasattr(graph_data, "as_graph_def"):
        graph_data = graph_data.as_graph_def()
    definition = messages.accept(graph_data, "GraphDef", "graph_data must be a Graph, or else it")
    return file.write(_event(graph_def=definition.SerializeToString()))
