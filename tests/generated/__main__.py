"""Checks generated cases against NumPy, with guard pages around every buffer.

Ctrl-C ends it with the totals so far. After a crash or a hang, .fuzzing/last-plan has the
arguments that repeat it.
"""

import argparse
import collections
import faulthandler
import importlib
import itertools
import os
import pkgutil
import signal
import sys
import time
import traceback
from pathlib import Path

from numbatf_kernels import cpu
from numbatf_kernels.codegen import jit, native
from numbatf_kernels.cpu import direct
from numbatf_kernels.tape import Tape
from tests.generated.cases import check_plan, families

LAST = Path(__file__).parent.parent.parent / ".fuzzing" / "last-plan"
MOST_SECONDS = 300  # for one plan, with its compiling


def all_kernels():
    """The Numba kernels, and the functions that write machine code."""
    for info in pkgutil.iter_modules(cpu.__path__, f"{cpu.__name__}."):
        for item in vars(importlib.import_module(info.name)).values():
            if isinstance(item, jit.Kernel):
                home = item.function
            elif hasattr(item, "cache_info") and item.__wrapped__.__globals__ is vars(native):
                home = item
            else:
                continue
            if home.__module__ == info.name:
                yield f"{info.name}.{home.__name__}"


def watch(reached):
    """Has the name of each kernel that is put on a tape, or called, added to `reached`."""
    load, run, call = native.load, Tape.run, direct.call

    def load_named(key, build):
        code = load(key, build)
        code.name = ".".join(key[:2])
        return code

    def run_noted(tape, code, words, *rest):
        reached.update(word.name for word in (code, *words) if isinstance(word, native.Code))
        return run(tape, code, words, *rest)

    def call_noted(kernel, *arguments):
        reached.add(f"{kernel.function.__module__}.{kernel.name}")
        return call(kernel, *arguments)

    native.load, Tape.run, direct.call = load_named, run_noted, call_noted


def main():
    parser = argparse.ArgumentParser("python -m tests.generated", description=__doc__)
    parser.add_argument("families", nargs="*", help=f"by default all: {', '.join(families())}")
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--draws", type=int, default=24, help="the cases for each plan")
    parser.add_argument("--seed", type=int, default=0, help="of the first plan; the rest count up")
    given = parser.parse_args()
    if unknown := set(given.families) - set(families()):
        parser.error(f"there is no family {', '.join(unknown)}")
    plans, seconds, kernels = (collections.Counter() for _ in range(3))
    reached, failures, count = set(), 0, -(-given.cases // given.draws)
    watch(reached)
    faulthandler.enable()
    stops = []
    signal.signal(signal.SIGINT, lambda *_: stops.append(True))
    LAST.parent.mkdir(exist_ok=True)
    last = os.open(LAST, os.O_WRONLY | os.O_CREAT)
    seeds = range(given.seed, given.seed + count)
    for seed, name in zip(seeds, itertools.cycle(given.families or families()), strict=False):
        if stops:
            break
        again = f"{name} --seed {seed} --draws {given.draws} --cases 1"
        os.pwrite(last, f"{again:100}\n".encode(), 0)
        faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
        start = time.process_time()
        try:
            check_plan(name, seed, given.draws)
        except Exception:
            failures += 1
            print(f"FAILED: {again}\n{traceback.format_exc(-2)}", flush=True)
        plans[name] += 1
        seconds[name] += time.process_time() - start
        kernels.update(reached)
        reached.clear()
    for name in plans:
        print(f"{name:24}{plans[name]:8} plans{seconds[name]:8.1f} s of CPU")
    for name in sorted(all_kernels()):
        print(f"{name.removeprefix(cpu.__name__)[1:]:36}{kernels[name]:8} plans")
    print(
        f"{plans.total() * given.draws} cases in {plans.total()} plans, of which {failures} failed"
    )
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
