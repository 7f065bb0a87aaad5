"""Readers, which take names of files from a queue and give their records one by one."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from numbatf.formats import streams
from numbatf.formats.record_files import TFRecordOptions
from numbatf.graph import sizes
from numbatf.graph.context import Context
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.handles import handle_op, held
from numbatf.pipelines import sources
from numbatf.pipelines.queue_ops import queue_at

__all__ = [
    "FixedLengthRecordReader",
    "IdentityReader",
    "LMDBReader",
    "ReaderBase",
    "TFRecordReader",
    "TextLineReader",
    "WholeFileReader",
]


def _reader(name: str, records: Callable[..., sources.Records], **attrs: Any) -> Op:
    def make(op: Operation) -> sources.Cursor:
        given = {key: op.attrs[key] for key in attrs}
        for key, value in given.items():
            if isinstance(value, str):
                streams.compression_named(value)
            elif value < (key == "record_bytes"):
                raise ValueError(f"{key} cannot be {value}")
        has_one_each = records in (sources.identity, sources.whole_file)
        return sources.Cursor(functools.partial(records, **given), has_one_each)

    return handle_op(name, make, **attrs)


IDENTITY = _reader("IdentityReaderV2", sources.identity)
WHOLE_FILE = _reader("WholeFileReaderV2", sources.whole_file)
TEXT_LINE = _reader("TextLineReaderV2", sources.text_lines, skip_header_lines=0)
TF_RECORD = _reader("TFRecordReaderV2", sources.tf_records, compression_type="")
LMDB = _reader("LMDBReader", sources.lmdb_records)
FIXED_LENGTH = _reader(
    "FixedLengthRecordReaderV2",
    sources.fixed_records,
    record_bytes=...,
    header_bytes=0,
    footer_bytes=0,
    hop_bytes=0,
    encoding="",
)


def cursor_at(handle: np.ndarray) -> sources.Cursor:
    return held(handle, sources.Cursor, "a reader")


def _op(name: str, signature: str, *shapes: Shape) -> Op:
    op = Op(f"Reader{name}V2", f"reader_handle: resource, {signature}", stateful=True)

    @op.shape
    def _(*inputs: Shape) -> Any:
        for shape, argument in zip(inputs, op.inputs, strict=True):
            sizes.with_rank(shape, 0, argument.name)
        return list(shapes) if op.has_several_outputs else shapes[0]

    return op.no_gradient()


READ = _op("Read", "queue_handle: resource -> string, string", (), ())
READ_UP_TO = _op(
    "ReadUpTo", "queue_handle: resource, num_records: int64 -> string, string", (None,), (None,)
)
PRODUCED = _op("NumRecordsProduced", "-> int64", ())
COMPLETED = _op("NumWorkUnitsCompleted", "-> int64", ())
RESET = _op("Reset", "->")
SERIALIZE = _op("SerializeState", "-> string", ())
RESTORE = _op("RestoreState", "state: string ->")

READ.host(lambda reader, queue, *, context: cursor_at(reader).read(queue_at(queue), 1, context)[0])
PRODUCED.host(lambda reader: cursor_at(reader).produced)
COMPLETED.host(lambda reader: cursor_at(reader).completed)
RESET.host(lambda reader: cursor_at(reader).reset())
SERIALIZE.host(lambda reader: cursor_at(reader).state())
RESTORE.host(lambda reader, state: cursor_at(reader).restore(state.item()))


@READ_UP_TO.host
def _(reader: np.ndarray, queue: np.ndarray, most: np.ndarray, *, context: Context) -> Any:
    found = cursor_at(reader).read(queue_at(queue), int(most), context)
    return list(zip(*found, strict=True)) or [(), ()]


class Record(NamedTuple):
    """A record, and a key that says where it came from."""

    key: Tensor
    value: Tensor


class Records(NamedTuple):
    """Vectors of records and of their keys."""

    keys: Tensor
    values: Tensor


def _handle(queue: Any) -> Tensor:
    return queue if isinstance(queue, Tensor) else queue.queue_ref


class ReaderBase:
    """Reads the records of each file that a queue names. It ends with OutOfRangeError."""

    def __init__(self, reader_ref: Any, supports_serialize: bool = False) -> None:
        self.reader_ref, self.supports_serialize = reader_ref, supports_serialize

    def read(self, queue: Any, name: str | None = None) -> Any:
        """The next key and record."""
        return Record(*READ(self.reader_ref, _handle(queue), name=name))

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        """The next `num_records` keys and records, or fewer at the end of a file."""
        return Records(*READ_UP_TO(self.reader_ref, _handle(queue), num_records, name=name))

    def num_records_produced(self, name: str | None = None) -> Tensor:
        """How many records have been read."""
        return PRODUCED(self.reader_ref, name=name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        """How many files have been read to their end."""
        return COMPLETED(self.reader_ref, name=name)

    def serialize_state(self, name: str | None = None) -> Tensor:
        """The reader's state as a string, if it `supports_serialize`."""
        return SERIALIZE(self.reader_ref, name=name)

    def restore_state(self, state: Any, name: str | None = None) -> Operation:
        """An op that brings back what `serialize_state` gave."""
        return RESTORE(self.reader_ref, state, name=name)

    def reset(self, name: str | None = None) -> Operation:
        """An op that drops the open file and zeroes the counts."""
        return RESET(self.reader_ref, name=name)


class IdentityReader(ReaderBase):
    """Gives each string of the queue as both key and value."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(IDENTITY(name=name), True)


class WholeFileReader(ReaderBase):
    """Gives each file's name and content."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(WHOLE_FILE(name=name), True)


class TextLineReader(ReaderBase):
    """Gives each line, without its ending. A key is "file:line"."""

    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__(TEXT_LINE(skip_header_lines=int(skip_header_lines or 0), name=name))


class FixedLengthRecordReader(ReaderBase):
    """Gives `record_bytes` at a time, starting every `hop_bytes`. `encoding` is a compression."""

    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        handle = FIXED_LENGTH(
            record_bytes=int(record_bytes),
            header_bytes=int(header_bytes or 0),
            footer_bytes=int(footer_bytes or 0),
            hop_bytes=int(hop_bytes or 0),
            encoding=encoding,
            name=name,
        )
        super().__init__(handle)


class TFRecordReader(ReaderBase):
    """Gives the records of TFRecord files. A key is "file:offset"."""

    def __init__(self, name: str | None = None, options: Any = None) -> None:
        compression = TFRecordOptions.get_compression_type_string(options)
        super().__init__(TF_RECORD(compression_type=compression, name=name))


class LMDBReader(ReaderBase):
    """Gives the keys and values of LMDB databases, in order. It has no options."""

    def __init__(self, name: str | None = None, options: Any = None) -> None:
        super().__init__(LMDB(name=name))
