"""Times numbatf beside TensorFlow and PyTorch, and prints the ratios as Markdown."""

import argparse
import os
import signal
import sys

import pytest

from benchmarks import peers, workloads


def main() -> int:
    """Sets up the peers, and runs pytest-benchmark."""
    known = [*workloads.suites(), "startup"]
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="Other options go to pytest, such as -x or --benchmark-json=FILE.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"default: all of {', '.join(known)}")
    add("-k", default="", metavar="FILTER", help="only the workloads that match, as in pytest")
    add("--peers", nargs="*", choices=peers.PEERS, default=peers.PEERS, help="default: all")
    add("--seconds", type=float, default=0.1, help="to time each workload on each library (0.1)")
    add("--patience", type=float, default=60, help="seconds to wait for a peer's one step (60)")
    add("--shapes", type=int, metavar="SEED", help="give the kernels and models random odd shapes")
    add("--fresh", action="store_true", help="measure start-up and peak memory, and not speed")
    add("--table", metavar="FILE", help="write the table there too")
    options, others = parser.parse_known_args()
    if unknown := set(options.suites) - set(known):
        parser.error(f"there is no suite {min(unknown)!r}; choose from {', '.join(known)}")
    if not 0 <= options.seconds <= 600:
        parser.error("--seconds must be from 0 to 600")
    if options.shapes is not None:
        os.environ["BENCHMARK_SHAPES"] = str(options.shapes % 2**32)

    arguments = [f"--suite={suite}" for suite in options.suites]
    for peer in options.peers:
        try:
            peers.set_up(peer)
            arguments.append(f"--peer={peer}")
        except peers.SetupError as error:
            print(f"Going on without {peers.LIBRARIES[peer].title}: {error}", file=sys.stderr)
    arguments += ["-k", options.k, f"--seconds={options.seconds}", *["--fresh"] * options.fresh]
    arguments += [f"--patience={options.patience}"]
    arguments += [f"--table={options.table}"] * bool(options.table)
    # As after Ctrl-C, end the workers and print what there is.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = str(peers.ROOT / "benchmarks")
    return pytest.main([folder, "-q", "--tb=short", "--benchmark-quiet", *arguments, *others])


if __name__ == "__main__":
    sys.exit(main())
