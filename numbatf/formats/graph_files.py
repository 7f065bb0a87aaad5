"""Graphs and MetaGraphs in files, as binary or as text."""

import os
from typing import Any

from numbatf.graph import errors
from numbatf.graph.graph import Graph
from numbatf.support import disk, files


class CorruptFileError(errors.DataLossError, OSError):
    """It is an OSError too, as that is what TensorFlow raises for a graph's file."""


def write(message: Any, path: str, as_text: bool) -> None:
    """Writes a message all at once, and makes the folders that it needs."""
    from google.protobuf import text_format

    data = text_format.MessageToBytes(message) if as_text else message.SerializeToString()
    files.makedirs(os.path.dirname(path))
    with disk.replacing(path) as file:
        file.write(data)


def read(path: str, kind: Any) -> Any:
    """The message in a file. TensorFlow writes either form under any name, so both are tried."""
    from google.protobuf import message, text_format

    if not os.path.isfile(path):
        raise OSError(f"File {path} does not exist.")
    with files.GFile(path, "rb") as file:
        data = file.read()
    try:
        return kind.FromString(data)
    except message.DecodeError:
        try:
            text, pool = data.decode("utf-8-sig"), kind.DESCRIPTOR.file.pool
            return text_format.Parse(text, kind(), descriptor_pool=pool, allow_unknown_field=True)
        except (text_format.ParseError, UnicodeDecodeError):
            text = f"Cannot parse {path}: it is cut short or corrupt, or not a {kind.__name__}"
            raise CorruptFileError(None, None, text) from None


def write_graph(graph_or_graph_def: Any, logdir: Any, name: Any, as_text: bool = True) -> str:
    """Writes a graph's GraphDef to the file `name` in the folder `logdir`. Returns its path."""
    graph, path = graph_or_graph_def, os.path.join(disk.local(logdir), disk.local(name))
    write(graph.as_graph_def() if isinstance(graph, Graph) else graph, path, as_text)
    return path
