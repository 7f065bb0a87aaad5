"""Records what real TensorFlow does. Run it with each TensorFlow's own Python:

    python -m tests.oracle.record [--out FOLDER] [family ...]

TensorFlow 1.15 records most cases, and TensorFlow 2 the eager ones and those marked `oracle=2`.
"""

import argparse
import logging
import os
import warnings

from tests.oracle import harness, storage


def observe(case, tf):
    """What to store. Errors are printed, so that a slip in a case does not pass for its answer."""
    seen = storage.plain(case.observe(tf))
    if "error" in seen:
        print(f"  {case.name} raises {seen['error']}: {str(case.error)!r:.200}")
    if "error" in seen.get("fed", ()):
        print(f"  {case.name} raises {seen['fed']['error']}: {seen['fed']['message']!r:.110}")
    for mode in ("fed", "unknown"):
        seen.get(mode, {}).pop("message", None)
    return seen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--out", default=storage.RECORDED)
    arguments = parser.parse_args()

    os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0", TF_USE_LEGACY_KERAS="1")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    import tensorflow as tf

    version = int(tf.__version__.split(".")[0])
    families, results = harness.families(arguments.families), {}
    own = [(f, c) for f, cases in families.items() for c in cases.values() if c.oracle == version]
    # The eager cases come first: there is no way back from graph mode.
    for family, case in sorted(own, key=lambda pair: not isinstance(pair[1], harness.Eager)):
        if version == 2 and not isinstance(case, harness.Eager) and tf.executing_eagerly():
            tf = tf.compat.v1
            tf.disable_v2_behavior()
        results.setdefault(family, {})[case.name] = observe(case, tf)
    for family, cases in families.items():
        new = results.get(family, {})
        known = {**storage.read(arguments.out, family), **new}
        storage.write(arguments.out, family, {name: known[name] for name in cases if name in known})
        print(f"{family}: recorded {len(new)} of {len(cases)} cases")


if __name__ == "__main__":
    main()
