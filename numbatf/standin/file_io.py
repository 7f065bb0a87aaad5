"""tensorflow.python.lib.io.file_io: tf.gfile, under the names that TensorFlow uses inside."""

import os
import uuid
from typing import Any

from numbatf import gfile

FileIO = gfile.GFile
copy, rename, stat, walk = gfile.Copy, gfile.Rename, gfile.Stat, gfile.Walk
create_dir, recursive_create_dir = gfile.MkDir, gfile.MakeDirs
delete_file, delete_recursively = gfile.Remove, gfile.DeleteRecursively
file_exists, is_directory = gfile.Exists, gfile.IsDirectory
get_matching_files, list_directory = gfile.Glob, gfile.ListDirectory


def read_file_to_string(filename: Any, binary_mode: bool = False) -> str | bytes:
    """The whole of a file."""
    with FileIO(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: Any, file_content: str | bytes) -> None:
    """Replaces the contents of a file."""
    with FileIO(filename, "w") as file:
        file.write(file_content)


def atomic_write_string_to_file(
    filename: Any, contents: str | bytes, overwrite: bool = True
) -> None:
    """Writes a file that appears whole or not at all."""
    partial = f"{os.fsdecode(filename)}.tmp{uuid.uuid4().hex}"
    try:
        write_string_to_file(partial, contents)
        rename(partial, filename, overwrite)
    finally:
        if file_exists(partial):
            delete_file(partial)
