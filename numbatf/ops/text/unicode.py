"""Changing the encoding of text."""

import codecs
import functools
import re
from typing import Any

import numpy as np

from numbatf.graph.tensor import Tensor
from numbatf.ops.text.elements import choice, each, elementwise

_ENCODINGS = "UTF-8", "UTF-16-BE", "UTF-32-BE"
_MARK = "\udc80"  # stands for what could not be decoded, as no true text holds a lone surrogate

TRANSCODE = elementwise(
    "UnicodeTranscode",
    input_encoding=...,
    output_encoding=...,
    errors="replace",
    replacement_char=0xFFFD,
    replace_control_characters=False,
)


@functools.cache
def _marking() -> str:
    """The name of an error handler that leaves a mark for each ill-formed sequence."""
    codecs.register_error("numbatf.mark", lambda error: (_MARK, error.end))
    return "numbatf.mark"


@TRANSCODE.host
def _(
    x: np.ndarray,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str,
    replacement_char: int,
    replace_control_characters: bool,
) -> np.ndarray:
    if not 0 <= replacement_char <= 0x10FFFF:
        raise ValueError(f"replacement_char, {replacement_char}, is not a code point")
    faults = re.compile(f"[{_MARK}\0-\x1f]" if replace_control_characters else _MARK)
    stand_in = "" if errors == "ignore" else chr(replacement_char)

    def transcode(data: bytes) -> bytes:
        text, count = faults.subn(lambda _: stand_in, data.decode(input_encoding, _marking()))
        if count and errors == "strict":
            raise ValueError(f"Invalid formatting on input string {data!r}")
        return text.encode(output_encoding)

    try:
        return each(transcode, x)
    except LookupError:
        raise ValueError(f"there is no text encoding named {input_encoding!r}") from None


def unicode_transcode(
    input: Any,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each string in another encoding. What is ill-formed is replaced, ignored or an error."""
    return TRANSCODE(
        input,
        input_encoding=input_encoding,
        output_encoding=choice(output_encoding, "output_encoding", *_ENCODINGS),
        errors=choice(errors, "errors", "strict", "replace", "ignore"),
        replacement_char=int(replacement_char),
        replace_control_characters=bool(replace_control_characters),
        name=name,
    )
