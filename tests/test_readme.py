"""The README's program and commands are the ones that work."""

import re

from tests.conftest import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_its_program_prints_what_it_says(capsys):
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], {})
    assert capsys.readouterr().out == "3.0\n"


def test_ci_runs_its_test_command():
    (command,) = re.findall(r"^python3 .*pytest.*$", README, re.MULTILINE)
    assert f"{command} || exit" in (ROOT / ".ci" / "run").read_text().splitlines()
