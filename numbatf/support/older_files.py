"""tf.gfile's functions, which are tf.io.gfile's with older names for them and their arguments."""

from collections.abc import Iterator
from typing import Any

from numbatf.support import files

__all__ = [
    "Copy",
    "DeleteRecursively",
    "Exists",
    "Glob",
    "IsDirectory",
    "ListDirectory",
    "MakeDirs",
    "MkDir",
    "Remove",
    "Rename",
    "Stat",
    "Walk",
]


def Copy(oldpath: Any, newpath: Any, overwrite: bool = False) -> None:
    """`tf.io.gfile.copy`"""
    files.copy(oldpath, newpath, overwrite)


def DeleteRecursively(dirname: Any) -> None:
    """`tf.io.gfile.rmtree`"""
    files.rmtree(dirname)


def Exists(filename: Any) -> bool:
    """`tf.io.gfile.exists`"""
    return files.exists(filename)


def Glob(filename: Any) -> list[str]:
    """`tf.io.gfile.glob`"""
    return files.glob(filename)


def IsDirectory(dirname: Any) -> bool:
    """`tf.io.gfile.isdir`"""
    return files.isdir(dirname)


def ListDirectory(dirname: Any) -> list[str]:
    """`tf.io.gfile.listdir`"""
    return files.listdir(dirname)


def MakeDirs(dirname: Any) -> None:
    """`tf.io.gfile.makedirs`"""
    files.makedirs(dirname)


def MkDir(dirname: Any) -> None:
    """`tf.io.gfile.mkdir`"""
    files.mkdir(dirname)


def Remove(filename: Any) -> None:
    """`tf.io.gfile.remove`"""
    files.remove(filename)


def Rename(oldname: Any, newname: Any, overwrite: bool = False) -> None:
    """`tf.io.gfile.rename`"""
    files.rename(oldname, newname, overwrite)


def Stat(filename: Any) -> files.FileStatistics:
    """`tf.io.gfile.stat`"""
    return files.stat(filename)


def Walk(top: Any, in_order: bool = True) -> Iterator[files.Listing]:
    """`tf.io.gfile.walk`"""
    return files.walk(top, in_order)
