"""Gives the Python children of `numbatf run` the same TensorFlow. It is found through PYTHONPATH.

Any Python may come to run this, so it is written for all of them. It loads numbatf only when the
child imports TensorFlow.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


class _Inherited:
    """For `sys.meta_path`: installs numbatf when one of its packages is first imported."""

    def __init__(self, api, packages):
        # type: (int, list[str]) -> None
        self.api, self.packages = api, packages

    def find_spec(self, name, path=None, target=None):
        # type: (str, object, object) -> object
        if name not in self.packages:
            return None
        from numbatf import standin

        standin.install_as_tensorflow(self.api)
        return sys.meta_path[0].find_spec(name, None)


def _inherit():
    # type: () -> None
    from importlib import util

    if "NUMBATF_RUN" in os.environ and util.find_spec("numbatf"):
        words = os.environ["NUMBATF_RUN"].split()
        sys.meta_path.insert(0, _Inherited(int(words[0]), words[1:]))  # type: ignore[arg-type]
        path = os.path.join(os.path.dirname(_HERE), "revival.py")
        spec = util.spec_from_file_location("_numbatf_revival", path)
        assert spec and spec.loader
        revival = util.module_from_spec(spec)
        spec.loader.exec_module(revival)
        revival.install()


def _run_the_hidden_one():
    # type: () -> None
    """Python runs one sitecustomize, and the environment may have its own."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    sys.path[:] = [item for item in sys.path if os.path.abspath(item) != _HERE]
    if sys.hexversion >= 0x030B0000:
        _inherit()
    _run_the_hidden_one()
