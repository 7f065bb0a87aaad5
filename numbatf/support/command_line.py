"""absl's flags and `app.run`, made lenient: unknown flags pass, and first use parses."""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from absl import app, flags

flags.disclaim_key_flags()  # so that --help lists a flag under the module that defines it

_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}


def _with_old_keywords(define: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(define)
    def renamed(*args: Any, **kwargs: Any) -> Any:
        return define(*args, **{_OLD_KEYWORDS.get(key, key): item for key, item in kwargs.items()})

    return renamed


DEFINE_string = _with_old_keywords(flags.DEFINE_string)
DEFINE_integer = _with_old_keywords(flags.DEFINE_integer)
DEFINE_float = _with_old_keywords(flags.DEFINE_float)
DEFINE_bool = DEFINE_boolean = _with_old_keywords(flags.DEFINE_boolean)


def _parse_known(argv: list[str]) -> list[str]:
    return flags.FLAGS(argv, known_only=True)


class _LenientFlags:
    """absl's FLAGS, which parses `sys.argv` when a flag is read before anything else has."""

    def __getattribute__(self, name: str) -> Any:
        if name in flags.FLAGS and not flags.FLAGS.is_parsed():
            _parse_known(sys.argv)
        return getattr(flags.FLAGS, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(flags.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(flags.FLAGS, name)

    def __getitem__(self, name: str) -> Any:
        return flags.FLAGS[name]

    def __setitem__(self, name: str, flag: Any) -> None:
        flags.FLAGS[name] = flag

    def __call__(self, *args: Any, **kwargs: Any) -> list[str]:
        return flags.FLAGS(*args, **kwargs)

    def __iter__(self) -> Iterator[str]:
        return iter(flags.FLAGS)

    def __len__(self) -> int:
        return len(flags.FLAGS)

    def __dir__(self) -> list[str]:
        return dir(flags.FLAGS)

    def __str__(self) -> str:
        return str(flags.FLAGS)


FLAGS: Any = _LenientFlags()


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> None:
    """Parses the flags, calls `main` with the other arguments, and exits with its result.

    By default it is the `main` of the program's own module.
    """
    app.run(main or sys.modules["__main__"].main, argv, flags_parser=_parse_known)
