"""What all that touches files shares: paths, errors, and writing a file all at once."""

import errno
import os
import re
import secrets
from collections.abc import Iterator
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
    """An unused name beside `path`. A file that still has it after the block is removed."""
    draft = f"{path}.tmp{secrets.token_hex(8)}"
    try:
        with os_errors(path):
            yield draft
    finally:
        with suppress(OSError):
            os.remove(draft)


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `path` only once it has been written whole."""
    with draft_of(path) as draft:
        with open(draft, "x+b") as file:
            yield file
        os.replace(draft, path)
