"""How `numbatf run` reports an exception: the program's frames, and advice on `--api`."""

import linecache
import os
import re
import sys
import traceback

import numbatf
import numbatf_kernels
from numbatf.standin import PACKAGES
from numbatf.standin.places import Place, exists
from numbatf.standin.views import View

_HOME = os.path.dirname(numbatf.__file__) + os.sep
_OURS = _HOME, os.path.dirname(numbatf_kernels.__file__) + os.sep
_LAUNCHER = os.path.join(_HOME, "cli", "running.py")
_MACHINERY = "<frozen runpy>", "<frozen importlib", _LAUNCHER

# What only a program for TensorFlow 1 says, and what one that expects eager execution says.
_GRAPHS = re.compile(r"Session\(|\bplaceholder\(|variable_scope\(|Estimator|\bsess\b")
_EAGER = re.compile(r"\.numpy\(\)|GradientTape|@\w+\.function\b")
_SWITCHED = re.compile(r"(en|dis)able_(eager_execution|v2_behavior)")


def report(error: BaseException, api: int, full: bool) -> None:
    """Prints the traceback, and then the advice if there is any."""
    shown = traceback.TracebackException.from_exception(error, compact=True)
    # The command's own frames come first, and end in the launcher.
    starts = [at for at, frame in enumerate(shown.stack) if frame.filename == _LAUNCHER]
    del shown.stack[: starts[-1] + 1 if starts else 0]
    files = {frame.filename for frame in shown.stack if not _is_ours(frame)}
    link: traceback.TracebackException | None = shown
    while link is not None:
        _fold(link.stack, full)
        link = link.__cause__ or link.__context__
    sys.stdout.flush()
    print(*shown.format(), sep="", end="", file=sys.stderr)
    line = shown.stack[-1].line if shown.stack else ""
    if _suits_the_other(error, api, files, line or ""):
        print(
            f"\nThis looks like a program for TensorFlow {3 - api}, and it ran as one for {api}. "
            f"Try: numbatf run --api {3 - api} ...",
            file=sys.stderr,
        )


def _is_ours(frame: traceback.FrameSummary) -> bool:
    return frame.filename.startswith(_OURS) and not frame.filename.startswith(_HOME + "examples")


def _fold(stack: traceback.StackSummary, full: bool) -> None:
    """Drops numbatf's frames if it raised on purpose. If not they may show a fault of its own."""
    stack[:] = [frame for frame in stack if not frame.filename.startswith(_MACHINERY)]
    is_accident = stack and _is_ours(stack[-1]) and not (stack[-1].line or "").startswith("raise")
    if not full and not is_accident:
        stack[:] = [frame for frame in stack if not _is_ours(frame)]


def _suits_the_other(error: BaseException, api: int, files: set[str], line: str) -> bool:
    lacked = _lacked(error)
    if lacked is not None:
        package, *names = lacked.split(".")
        return exists(Place(3 - api, PACKAGES[package]), names) == len(names)
    if not isinstance(error, Exception) or isinstance(error, OSError | ImportError | SyntaxError):
        return False
    if re.search(r"\b(tf|tensorflow)\.(__version__|version\b)", line):
        return True
    source = "".join(line for file in files for line in linecache.getlines(file))
    if _SWITCHED.search(source) or not re.search(r"\b(tensorflow|keras)\b", source):
        return False
    graphs, eager = bool(_GRAPHS.search(source)), bool(_EAGER.search(source))
    if api == 2:
        return graphs and not eager
    return not graphs and (eager or bool(re.search("eager|in a graph|is run", str(error))))


def _lacked(error: BaseException) -> str | None:
    """The name of TensorFlow's that the error is about."""
    name = None
    if isinstance(error, AttributeError) and isinstance(error.obj, View):
        name = f"{error.obj.__name__}.{error.name}"
    elif isinstance(error, ModuleNotFoundError):
        name = error.path
    return name if name and name.partition(".")[0] in PACKAGES else None
