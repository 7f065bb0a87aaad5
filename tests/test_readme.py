"""The manual's programs, commands and links are the ones that work."""

import re
import textwrap

import pytest

from numbatf.cli.checking import check
from tests.conftest import ROOT

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}


def program_of(text):
    """A page's blocks of Python, as one program."""
    blocks = re.findall(r"^ *```python\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)
    return "\n".join(map(textwrap.dedent, blocks))


@pytest.mark.parametrize("page", [x for x in PAGES if program_of(PAGES[x])], ids=lambda x: x.stem)
def test_a_pages_programs_run_and_print_what_their_comments_say(page, python, tmp_path):
    program = program_of(PAGES[page])
    (tmp_path / "page.py").write_text(program, encoding="utf-8")
    printed = iter(python("page.py").stdout.splitlines())
    for expected in re.findall(r"^ *print\(.*\)  # (.*)", program, re.MULTILINE):
        assert expected in printed


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), f"{page.name} links to {name}"
            titles = re.findall(r"^#+ (.*)", PAGES.get(target, "").lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
            assert not anchor or anchor in anchors, f"{page.name} links to {name}#{anchor}"


def test_the_readme_lists_every_page():
    pages = [page.name for page in PAGES if page.parent.name == "docs"]
    assert not [name for name in pages if f"(docs/{name})" not in PAGES[ROOT / "README.md"]]


def test_check_reports_as_the_manual_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "project").mkdir()
    source = "import tensorflow as tf\ntf.random.set_seed(1)\ntf.lite.Interpreter\n"
    (tmp_path / "project" / "export.py").write_text(source)
    assert check([(tmp_path / "project").relative_to(tmp_path)], None) == 1
    assert capsys.readouterr().out in PAGES[ROOT / "docs" / "moving-from-tensorflow.md"]


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest.*$", PAGES[ROOT / "README.md"], re.MULTILINE)
    assert f"{command} || exit" in (ROOT / ".ci" / "run").read_text().splitlines()
