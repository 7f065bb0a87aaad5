"""Writes docs/missing.md, the names of TensorFlow 1.15 that numbatf lacks:

    python tools/missing.py

It reads TensorFlow's names from tensorflow_names.txt. To record that list again, run it with
`--record` and a Python that has TensorFlow 1.15.
"""

import argparse
import collections
import functools
import importlib
import re
import sys
import textwrap
import types
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NAMES, PAGE = ROOT / "tools" / "tensorflow_names.txt", ROOT / "docs" / "missing.md"

NAMESPACES = """
    tf tf.app tf.bitwise tf.contrib.eager tf.contrib.framework tf.contrib.layers
    tf.contrib.legacy_seq2seq tf.contrib.rnn tf.contrib.seq2seq tf.contrib.slim tf.data
    tf.data.Dataset tf.debugging tf.distributions tf.dtypes tf.errors tf.feature_column tf.gfile
    tf.graph_util tf.image tf.initializers tf.io tf.layers tf.linalg tf.logging tf.losses tf.manip
    tf.math tf.metrics tf.nest tf.nn tf.nn.rnn_cell tf.python_io tf.quantization tf.ragged tf.random
    tf.saved_model tf.sets tf.signal tf.sparse tf.spectral tf.strings tf.summary tf.test tf.train
"""

# A name's reason is the first whose pattern occurs in its full name.
REASONS = {
    "Tied to TensorFlow's own runtime or to special hardware": (
        r"\.(load_\w*library|sysconfig|user_ops|raw_ops|resource_loader|lite|tpu|xla|profiler)$"
        r"|_not_ok_status|batch_function|sdca_|[Qq]uantized_|CriticalSection"
    ),
    "Needs eager execution or TensorFlow 2's behaviour": (
        r"eager|Tape|Spec$|Module|autograph|function$|keras|config$|v2_|_v2_enabled|flow_v2"
        r"|tensor_equality|Checkpoint(Manager)?$|experimental"
    ),
    "Needs several machines": r"[Cc]luster|Server|[Rr]eplica|Accumulator|distribute$|JobDef|Worker",
    "Needs Estimator or feature columns": r"estimator|column|feature_spec|warm_start|VocabInfo",
    "Needs files, queues or input pipelines": (
        r"^tf\.(data|io|gfile|python_io|saved_model|graph_util|lookup)\b|[Qq]ueue|Reader|Feature"
        r"|\.(parse|decode|serialize|deserialize)_|_files?$|producer|Example|List$|\.train\.\w*batch"
    ),
    "Needs image or audio ops": r"^tf\.(image|audio)\b",
    "Not written yet": r"",
}

INTRODUCTION = """\
# Missing names

The public names of TensorFlow 1.15 that numbatf lacks. `python tools/missing.py` writes this page.
[Compatibility](compatibility.md) lists what is there but differs.
"""


def resolve(root, dotted):
    """What a name that starts with "tf" stands for under `root`. Raises AttributeError."""
    return functools.reduce(getattr, dotted.split(".")[1:], root)


def exists(root, dotted):
    try:
        resolve(root, dotted)
    except AttributeError:
        return False
    return True


def record():
    tf = importlib.import_module("tensorflow")
    if not tf.__version__.startswith("1.15"):
        sys.exit(f"This needs TensorFlow 1.15, not {tf.__version__}")
    lines = []
    for space in NAMESPACES.split():
        names = {name for name in dir(resolve(tf, space)) if not name.startswith("_")}
        names -= {"absolute_import", "division", "print_function"}
        if space.startswith("tf.contrib."):  # these leak the modules that they import
            found = {name: resolve(tf, f"{space}.{name}") for name in names}
            names = {name for name in names if not isinstance(found[name], types.ModuleType)}
        lines.append(" ".join([space, *sorted(names)]) + "\n")
    NAMES.write_text("".join(lines), encoding="utf-8")


def page(root):
    summary, sections = ["| Namespace | Present | Of |", "|---|--:|--:|"], []
    for space, *names in map(str.split, NAMES.read_text(encoding="utf-8").splitlines()):
        missing = collections.defaultdict(list)
        for name in names:
            full = f"{space}.{name}"
            if not exists(root, full):
                reason = next(key for key, pattern in REASONS.items() if re.search(pattern, full))
                missing[reason].append(f"`{name}`")
        present = len(names) - sum(map(len, missing.values()))
        summary.append(f"| `{space}` | {present} | {len(names)} |")
        if missing and present:
            items = [f"- **{key}:** {', '.join(missing[key])}" for key in REASONS if key in missing]
            wrapped = (textwrap.fill(item, 100, subsequent_indent="  ") for item in items)
            sections.append("\n".join([f"## {space}\n", *wrapped]) + "\n")
    note = "A namespace of which nothing is present is listed under the one that holds it.\n"
    return "\n".join([INTRODUCTION, *summary, "", note, *sections])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="record TensorFlow's names")
    if parser.parse_args().record:
        record()
    else:
        sys.path.insert(0, str(ROOT))
        PAGE.write_text(page(importlib.import_module("numbatf")), encoding="utf-8")


if __name__ == "__main__":
    main()
