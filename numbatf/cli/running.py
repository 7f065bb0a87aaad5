"""`numbatf run`: starts a program as Python would, in this process, with numbatf as TensorFlow."""

import builtins
import functools
import gc
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

from numbatf.cli import revival
from numbatf.standin import PACKAGES, install_as_tensorflow

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


def run(program: list[str], api: int, is_module: bool, full_traceback: bool) -> None:
    """Runs a script, a folder or zip file with a `__main__.py`, or a module, with arguments."""
    # A program that `numbatf run` started may itself call it, with another API.
    sys.meta_path[:] = [item for item in sys.meta_path if type(item).__name__ != "_Inherited"]
    install_as_tensorflow(api)
    revival.install()
    _bequeath(api)
    # Graphs and tapes are many small objects, and walking all of them took a tenth of the time.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    sys.excepthook = functools.partial(_report, api, full_traceback)
    main = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    sys.modules["__main__"], sys.argv[:] = main, program
    # This is what Python itself calls. The public functions would undo __main__ when it returns,
    # though threads and exit handlers still need it.
    run_module = runpy._run_module_as_main  # type: ignore[attr-defined]
    path = os.path.abspath(program[0])
    if is_module:
        _look_first_in(os.getcwd())
        sys.argv[0] = "-m"
        run_module(program[0])
    elif pkgutil.get_importer(path) is not None:
        _look_first_in(path, always=True)
        run_module("__main__", alter_argv=False)
    else:
        _look_first_in(os.path.dirname(os.path.realpath(path)))
        vars(main).update(
            __file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path)
        )
        exec(compile(_source(path), path, "exec", dont_inherit=True), vars(main))


def _source(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        print(f"numbatf run: can't open file {path!r}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


def _look_first_in(folder: str, always: bool = False) -> None:
    """Puts `folder` in the place of the entry that Python made for the command itself."""
    if not sys.flags.safe_path:
        sys.path[0] = folder
    elif always:
        sys.path.insert(0, folder)


def _bequeath(api: int) -> None:
    """Has each Python that this process starts run startup/sitecustomize.py."""
    os.environ["NUMBATF_RUN"] = " ".join([str(api), *PACKAGES])
    given = os.environ.get("PYTHONPATH")
    others = [item for item in given.split(os.pathsep) if item != _STARTUP] if given else []
    os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP, *others])


def _report(
    api: int, full: bool, kind: type, error: BaseException, trace: TracebackType | None
) -> None:
    from numbatf.cli import failures

    failures.report(error, api, full)
