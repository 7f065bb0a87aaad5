"""Writes docs/missing.md, the names of TensorFlow 1.15 and 2 that numbatf lacks:

    python tools/missing.py

It reads TensorFlow's names from tensorflow_1.txt and tensorflow_2.txt. To record a list again, run
it with `--record` and a Python that has that TensorFlow, with tf-keras for the second.
"""

import argparse
import functools
import importlib
import os
import sys
import textwrap
import types
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "missing.md"
TOPS = {1: "numbatf", 2: "numbatf.compat.v2"}

# contrib's modules also hold whatever they import, so they cannot be found by looking.
CONTRIB = """
    crf data distributions eager framework image keras layers learn legacy_seq2seq lookup losses
    metrics nn opt rnn seq2seq signal slim slim.evaluation slim.learning tpu training util
"""
_NOT_NAMES = {"absolute_import", "division", "print_function"}
_MOST_LISTED = 45

INTRODUCTION = """\
# Missing names

The public names of TensorFlow that numbatf lacks. `python tools/missing.py` writes this page, and
`numbatf check PATH` finds those that a project uses. [Compatibility](compatibility.md) lists what
is there but differs. A namespace that is not here is complete, or is missing as a whole from the
one that holds it.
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


def _list_of(api):
    return ROOT / "tools" / f"tensorflow_{api}.txt"


def recorded(api):
    """The names in each namespace of that TensorFlow."""
    rows = map(str.split, _list_of(api).read_text(encoding="utf-8").splitlines())
    return {space: names for space, *names in rows}


def _public(space):
    names = sorted(name for name in dir(space) if name[0] != "_" and name not in _NOT_NAMES)
    return {name: getattr(space, name) for name in names if hasattr(space, name)}


def _walk(path, space):
    """Each namespace from `space` down, with its names."""
    found = _public(space)
    inner = [name for name, value in found.items() if isinstance(value, types.ModuleType)]
    for name in inner:
        if not found[name].__name__.startswith(("tensorflow", "tf_keras", "tensorboard", "absl")):
            del found[name]
    yield path, list(found)
    for name in inner:
        below = f"{path}.{name}"
        is_generated = name in found and "api." in found[name].__name__ + "."
        if path != "tf.compat" and (is_generated or below in ("tf.keras", "tf.summary")):
            yield from _walk(below, found[name])


def record():
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    tf = importlib.import_module("tensorflow")
    api = int(tf.__version__[0])
    tf.keras.layers  # noqa: B018 (Keras loads on first use)
    spaces = dict(_walk("tf", tf))
    spaces["tf.data.Dataset"] = list(_public(tf.data.Dataset))
    for name in CONTRIB.split() if api == 1 else ():
        found = _public(resolve(tf, f"tf.contrib.{name}"))
        names = [key for key, value in found.items() if not isinstance(value, types.ModuleType)]
        spaces[f"tf.contrib.{name}"] = names
    lines = (" ".join([space, *spaces[space]]) + "\n" for space in sorted(spaces))
    _list_of(api).write_text("".join(lines), encoding="utf-8")


def section(api):
    root, items = importlib.import_module(TOPS[api]), []
    for space, names in recorded(api).items():
        missing = [name for name in names if not exists(root, f"{space}.{name}")]
        if missing and exists(root, space):
            item = f"- **{space}** has {len(names) - len(missing)} of {len(names)}."
            if len(missing) <= _MOST_LISTED:
                item += f" It lacks `{'`, `'.join(missing)}`."
            items.append(textwrap.fill(item, 100, subsequent_indent="  ", break_long_words=False))
    return "\n".join([f"## TensorFlow {api}\n", *items]) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="record TensorFlow's names")
    if parser.parse_args().record:
        record()
    else:
        sys.path.insert(0, str(ROOT))
        PAGE.write_text("\n".join([INTRODUCTION, *map(section, TOPS)]), encoding="utf-8")


if __name__ == "__main__":
    main()
