"""Records what real TensorFlow does. Run it with each TensorFlow's own Python:

    python -m tests.oracle.record [--out FOLDER] [family ...]

TensorFlow 1.15 records most cases, and TensorFlow 2 those marked `oracle=2`.
"""

import argparse
import logging
import os
import warnings

from tests.oracle import harness, storage


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--out", default=storage.RECORDED)
    arguments = parser.parse_args()

    os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    import tensorflow as tf

    version = int(tf.__version__.split(".")[0])
    if version == 2:
        tf = tf.compat.v1
        tf.disable_v2_behavior()
    for family, cases in harness.families(arguments.families).items():
        known = storage.read(arguments.out, family)
        results = {name: known[name] for name in cases if name in known}
        own = [case for case in cases.values() if case.oracle == version]
        for case in own:
            results[case.name] = seen = storage.plain(case.observe(tf))
            if "error" in seen.get("fed", ()):
                print(
                    "  {} raises {}: {!r:.110}".format(
                        case.name, seen["fed"]["error"], seen["fed"]["message"]
                    )
                )
            for mode in ("fed", "unknown"):
                seen.get(mode, {}).pop("message", None)
        storage.write(arguments.out, family, results)
        print(f"{family}: recorded {len(own)} of {len(cases)} cases")


if __name__ == "__main__":
    main()
