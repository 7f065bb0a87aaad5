"""numbatf under TensorFlow's own name, with the import paths of its source tree."""

import sys

PACKAGES = {
    "tensorflow": "",
    "tensorflow_core": "",
    "keras": "keras",
    "tf_keras": "keras",
    "tensorflow_estimator": "tensorflow_estimator",
    "horovod": "horovod",
}
"""The packages that numbatf stands in for, each with its path in paths.txt."""


def install_as_tensorflow(api: int = 1) -> None:
    """Makes `import tensorflow`, `import keras` and their deep paths give numbatf.

    With `api=1` it is TensorFlow 1.15, and with `api=2` TensorFlow 2, eager from the start. The
    choice holds for the rest of the process, and must come before TensorFlow is imported.
    """
    from numbatf.standin.places import Place
    from numbatf.standin.views import Finder

    if api not in (1, 2):
        raise ValueError(f"api must be 1 or 2, not {api!r}")
    chosen = installed_api()
    if chosen == api:
        return
    if chosen is not None:
        raise RuntimeError(f"numbatf already stands in for TensorFlow {chosen} in this process")
    for package in PACKAGES.keys() & sys.modules.keys():
        raise RuntimeError(f"Call install_as_tensorflow before {package} is imported")
    if api == 2:
        from numbatf.runtime.modes import enable_v2_behavior

        enable_v2_behavior()
    sys.meta_path.insert(0, Finder({name: Place(api, path) for name, path in PACKAGES.items()}))


def installed_api() -> int | None:
    """The TensorFlow that numbatf stands in for in this process, if any."""
    from numbatf.standin.views import Finder

    roots = (finder.roots for finder in sys.meta_path if isinstance(finder, Finder))
    return next((found["tensorflow"].api for found in roots if "tensorflow" in found), None)
