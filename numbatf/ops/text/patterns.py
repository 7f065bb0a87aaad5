"""Regular expressions, in RE2's syntax and with its promise of linear time."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf.graph import sizes
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.text.elements import as_attribute, as_bytes, each, elementwise, items

__all__ = ["regex_replace"]

# A row of characters and classes, of which only the last may repeat. On ASCII text, Python's engine
# reads it as RE2 does and cannot backtrack far, and it costs a tenth as much for each match.
_ESCAPE = rb"\\[dwDWnrt!-/:-@\[-`{-~]"
_CLASS = rb"\[\^?+(?:" + _ESCAPE + rb"|(?!--|&&|~~|\|\|)[^][\\])++\]"
_PLAIN = rb"(?:" + _ESCAPE + b"|" + _CLASS + rb"|[^][\\(){}|*+?^$])++\+?"


@functools.lru_cache(maxsize=64)
def _engines(pattern: bytes) -> tuple[Any, re.Pattern[bytes] | None]:
    """RE2's program for a pattern, and Python's too if the pattern is plain."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        program = re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(f"Invalid pattern: {pattern!r}, error: {error}") from None
    if pattern.isascii() and re.fullmatch(_PLAIN, pattern):
        try:
            return program, re.compile(pattern)
        except re.error:
            pass
    return program, None


def _matches(x: np.ndarray, pattern: bytes) -> np.ndarray:
    program, plain = _engines(pattern)
    engine = plain if plain and all(map(bytes.isascii, items(x))) else program
    return each(engine.fullmatch, x).astype(bool)


def _replacer(program: Any, rewrite: bytes, everywhere: bool) -> Callable[[bytes], bytes]:
    """A function that rewrites the matches in one string."""
    pieces: list[bytes | int] = []
    for at, piece in enumerate(re.split(rb"(\\.?)", rewrite, flags=re.DOTALL)):
        if at % 2 and not re.fullmatch(rb"\\[\d\\]", piece):
            raise ValueError(f"in the rewrite {rewrite!r}, a backslash needs a digit or another")
        pieces.append(piece if at % 2 == 0 else b"\\" if piece == b"\\\\" else int(piece[1:]))
    if any(isinstance(piece, int) and piece > program.groups for piece in pieces):
        return bytes  # RE2 then leaves the text alone

    def replace(text: bytes) -> bytes:
        parts, done, last_end = [], 0, -1
        for match in program.finditer(text):
            start, end = match.span()
            # An empty match does not count just after another, or inside a character.
            is_inside = 0 < start < len(text) and text[start] & 0xC0 == 0x80
            if start == end and (start == last_end or is_inside):
                continue
            parts.append(text[done:start])
            parts += [match[piece] or b"" if isinstance(piece, int) else piece for piece in pieces]
            done = last_end = end
            if not everywhere:
                break
        return b"".join([*parts, text[done:]])

    return replace


def _replaced(x: np.ndarray, pattern: bytes, rewrite: bytes, everywhere: bool) -> np.ndarray:
    program, plain = _engines(pattern)
    if plain and b"\\" not in rewrite and all(map(bytes.isascii, items(x))):
        return each(functools.partial(plain.sub, rewrite), x, 0 if everywhere else 1)
    return each(_replacer(program, rewrite, everywhere), x)


STATIC_MATCH = elementwise("StaticRegexFullMatch", "bool", pattern=...)
STATIC_MATCH.host(lambda x, *, pattern: _matches(x, as_bytes(pattern)))

MATCH = Op("RegexFullMatch", "input: string, pattern: string -> bool").no_gradient()
MATCH.host(lambda x, pattern: _matches(x, pattern.item()))

STATIC_REPLACE = elementwise("StaticRegexReplace", pattern=..., rewrite=..., replace_global=True)
REPLACE = Op(
    "RegexReplace",
    "input: string, pattern: string, rewrite: string -> string",
    attrs={"replace_global": True},
).no_gradient()


@MATCH.shape
@REPLACE.shape
def _(x: Shape, *scalars: Shape) -> Shape:
    for shape in scalars:
        sizes.with_rank(shape, 0, "a pattern or a rewrite")
    return x


@STATIC_REPLACE.host
def _(x: np.ndarray, *, pattern: str, rewrite: str, replace_global: bool) -> np.ndarray:
    return _replaced(x, as_bytes(pattern), as_bytes(rewrite), replace_global)


@REPLACE.host
def _(x: np.ndarray, pattern: np.ndarray, rewrite: np.ndarray, *, replace_global: bool) -> Any:
    return _replaced(x, pattern.item(), rewrite.item(), replace_global)


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Tensor:
    """Whether the whole of each string matches `pattern`."""
    if isinstance(pattern, str | bytes):
        return STATIC_MATCH(input, pattern=as_attribute(pattern), name=name)
    return MATCH(input, pattern, name=name)


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    r"""Replaces every match of `pattern`, or the first. In `rewrite`, \1 to \9 are its groups."""
    if isinstance(pattern, str | bytes) and isinstance(rewrite, str | bytes):
        texts = {"pattern": as_attribute(pattern), "rewrite": as_attribute(rewrite)}
        return STATIC_REPLACE(input, **texts, replace_global=bool(replace_global), name=name)
    return REPLACE(input, pattern, rewrite, replace_global=bool(replace_global), name=name)
