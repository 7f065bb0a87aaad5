"""What an editor shows, which it finds by reading source."""

import jedi
import pytest

import numbatf.compat.v2
from tests.conftest import ROOT
from tools import missing, stubs


def test_the_stubs_are_current_and_every_public_name_has_a_docstring(python):
    python("-m", "tools.stubs", "--check")


@pytest.mark.parametrize(
    ("top", "space", "name"),
    [
        (numbatf, "tf.logging", "info"),
        (numbatf.compat.v2, "tf.bitwise", "invert"),
        (numbatf.compat.v2, "tf.keras.losses", "Huber"),
    ],
)
def test_jedi_completes_a_lazy_namespace(top, space, name, tmp_path, monkeypatch):
    monkeypatch.setattr(jedi.settings, "cache_directory", str(tmp_path))
    project = jedi.Project(tmp_path, sys_path=[str(ROOT), str(stubs.FOLDER.parent)])
    code = f"import {top.__name__} as tf\n{space}."
    script = jedi.Script(code, project=project, environment=jedi.InterpreterEnvironment())
    offered = {item.name: item for item in script.complete()}
    module = missing.resolve(top, space)
    assert {name for name in dir(module) if name[0] != "_"} <= offered.keys()
    assert offered[name].docstring(raw=True).startswith(getattr(module, name).__doc__[:30])
