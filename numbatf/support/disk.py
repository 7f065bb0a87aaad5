"""What all that touches files shares: paths, errors, and writing files all at once."""

import errno
import glob
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from numbatf.graph import errors

_KINDS = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), errors.PermissionDeniedError),
    **dict.fromkeys((errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY), errors.FailedPreconditionError),
    **dict.fromkeys((errno.EINVAL, errno.ENAMETOOLONG), errors.InvalidArgumentError),
    **dict.fromkeys(
        (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE), errors.ResourceExhaustedError
    ),
    errno.EFBIG: errors.OutOfRangeError,
}
_WHOLE = "whole-save-"


def local(path: Any) -> str:
    """A path as text. It may be text, bytes, a path object or a file:// URL."""
    text = os.fsdecode(path)
    if scheme := re.match(r"([a-zA-Z][a-zA-Z0-9.]+)://", text):
        if scheme[1] != "file":
            message = f"File system scheme '{scheme[1]}' not implemented: {text} is not local"
            raise errors.UnimplementedError(None, None, message)
        return text[scheme.end() :]
    return text


@contextmanager
def os_errors(path: str) -> Iterator[None]:
    """Turns an OSError into TensorFlow's error for it, which names `path`."""
    try:
        yield
    except OSError as error:
        kind = _KINDS.get(error.errno or 0, errors.UnknownError)
        raise kind(None, None, f"{path}; {error.strerror or error}") from None


@contextmanager
def draft_of(path: str) -> Iterator[str]:
    """An unused name beside `path`. Whatever still has it after the block is removed."""
    draft = f"{path}.tmp{secrets.token_hex(8)}"
    try:
        with os_errors(path):
            yield draft
    finally:
        with suppress(OSError):
            (shutil.rmtree if os.path.isdir(draft) else os.remove)(draft)


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `path` only once it has been written whole."""
    with draft_of(path) as draft:
        with open(draft, "x+b") as file:
            yield file
        os.replace(draft, path)


def _link_or_copy(source: str, target: str) -> None:
    """Gives a file a second name, or on a file system without hard links, a copy."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _mirrored(source: str, target: str, inner: str = "") -> Iterator[str]:
    """The names of the files under `source`. Their folders are made under `target`."""
    os.makedirs(os.path.join(target, inner), exist_ok=True)
    for entry in list(os.scandir(os.path.join(source, inner))):
        name = os.path.join(inner, entry.name)
        yield from _mirrored(source, target, name) if entry.is_dir() else [name]


def _whole_saves(folder: str) -> dict[int, str]:
    start = os.path.join(folder, _WHOLE)
    ends = (path.rpartition(_WHOLE)[2] for path in glob.glob(f"{glob.escape(start)}*"))
    return {number: f"{start}{number}" for number in sorted(map(int, filter(str.isdecimal, ends)))}


def last_saved(folder: str) -> str:
    """Where to read what `replacing_files` wrote: in `folder`, unless that save was cut off."""
    return [folder, *_whole_saves(folder).values()][-1]


@contextmanager
def replacing_files(folder: str, last: str, stale: Iterable[str] = ()) -> Iterator[str]:
    """An empty folder, whose files then take the place of those in `folder`, all at once.

    One rename cannot do that, as `folder` may hold other things too. So one rename makes the draft
    what `last_saved` gives, and it stays that until each of its files also has its usual name. The
    file `last` gets that name last. Older files that match the patterns `stale` are removed.
    """
    earlier = _whole_saves(folder)
    whole = os.path.join(folder, f"{_WHOLE}{max(earlier, default=0) + 1}")
    with draft_of(os.path.join(folder, "save")) as draft:
        os.makedirs(draft)
        yield draft
        os.rename(draft, whole)
    with os_errors(folder):
        names = list(_mirrored(whole, folder))
        for name in (name for pattern in stale for name in glob.glob(pattern, root_dir=folder)):
            if name not in names:
                os.remove(os.path.join(folder, name))
        for name in sorted(names, key=last.__eq__):
            with draft_of(os.path.join(folder, name)) as draft:
                _link_or_copy(os.path.join(whole, name), draft)
                os.replace(draft, os.path.join(folder, name))
    for spent in *earlier.values(), whole:
        with draft_of(spent) as draft:
            os.rename(spent, draft)
