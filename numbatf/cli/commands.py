"""The command line. Each command's module loads only when it is chosen."""

import argparse
import sys
from pathlib import Path

import numbatf


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("numbatf", description="Runs TensorFlow programs on Numba.")
    parser.add_argument("--version", action="version", version=f"numbatf {numbatf.__version__}")
    add = parser.add_subparsers(dest="command", required=True, metavar="command").add_parser

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return add(name, help=text, description=text, allow_abbrev=False)

    run = command("run", "run a program, with numbatf as its TensorFlow")
    run.usage = "numbatf run [--api {1,2}] [--full-traceback] (script | -m module) [argument ...]"
    run.add_argument(
        "--api", type=int, choices=(1, 2), default=1, help="the TensorFlow it is for (default: 1)"
    )
    run.add_argument(
        "--full-traceback", action="store_true", help="show numbatf's own frames in tracebacks"
    )
    run.add_argument("-m", dest="is_module", action="store_true", help="it is a module's name")
    run.add_argument("program", nargs=argparse.REMAINDER, help="the script, and its arguments")
    run.set_defaults(refuse=run.error)

    check = command("check", "list the TensorFlow names that a project uses and numbatf lacks")
    check.add_argument(
        "--api", type=int, choices=(1, 2), help="the TensorFlow it is for (default: the best fit)"
    )
    check.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")

    keys = command("credentials", "make the credentials by which a cluster's tasks know each other")
    keys.add_argument("folder", type=Path, metavar="FOLDER", help="where to write them")
    keys.add_argument("--days", type=int, default=365, help="how long they last (default: 365)")

    command("info", "show the processor, threads, GPU and cache")
    command("warmup", "fill the cache with the code that most programs need")
    return parser


def main(argv: list[str] | None = None) -> None:
    """Runs the command in `argv`, by default this process's own."""
    options = _parser().parse_args(argv)
    if options.command == "run":
        from numbatf.cli.running import run

        program = options.program[options.program[:1] == ["--"] :]
        if not program:
            options.refuse("name a script, or a module after -m")
        run(program, options.api, options.is_module, options.full_traceback)
    elif options.command == "check":
        from numbatf.cli.checking import check

        sys.exit(check(options.paths, options.api))
    elif options.command == "credentials":
        from numbatf.cluster import credentials

        try:
            credentials.make(options.folder, options.days)
        except (ImportError, OSError, ValueError) as error:
            sys.exit(f"error: {error}")
        print(f"Copy {options.folder} to each machine, keep it private, and set there:")
        print(f"export {credentials.SETTING}={options.folder.resolve()}")
    elif options.command == "info":
        from numbatf.cli.info import show

        show()
    else:
        from numbatf.cli.warmup import warm_up

        sys.exit(warm_up())
