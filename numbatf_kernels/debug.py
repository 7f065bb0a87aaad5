"""The NUMBATF_DEBUG dial. Each level adds to the ones below it."""

import os
import sys

PLAN, TIMES, SOURCE, ASSEMBLY = 1, 2, 3, 4


def _read_level() -> int:
    text = os.environ.get("NUMBATF_DEBUG", "").strip() or "0"
    if not text.isdecimal():
        raise ValueError(
            f"NUMBATF_DEBUG is {text!r}; it must be 0 (off), 1 (plans), 2 (step times), "
            "3 (LLVM IR) or 4 (assembly)"
        )
    return int(text)


level = _read_level()


def show(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
