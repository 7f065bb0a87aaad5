"""`numbatf check`: reads a project, without running it, for TensorFlow names that numbatf lacks."""

import ast
import json
import os
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from numbatf.standin import PACKAGES
from numbatf.standin.places import Place, exists

Uses = dict[str, list[str]]
"""Each dotted name, with the places where it is used."""


def check(paths: list[Path], api: int | None) -> int:
    """Prints the report. Returns 0 if all is there, 1 if not, and 2 if there is nothing to read."""
    for path in paths:
        if not path.exists():
            print(f"numbatf check: there is no file or folder {str(path)!r}", file=sys.stderr)
            return 2
    files = [file for path in paths for file in _files(path)]
    if not files:
        print("numbatf check: found no Python file or notebook", file=sys.stderr)
        return 2
    uses: Uses = defaultdict(list)
    unread = 0
    for file in files:
        try:
            for name, where in _uses_in(file):
                uses[name].append(where)
        except (OSError, SyntaxError, ValueError, RecursionError) as error:
            print(f"{file}: not checked: {error}", file=sys.stderr)
            unread += 1
    reports = {each: _lacking(uses, each) for each in ([api] if api else [1, 2])}
    best = min(reports, key=lambda each: len(reports[each]))
    for name, places in sorted(reports[best].items()):
        more = f" and {len(places) - 1} more" if len(places) > 1 else ""
        print(f"{name}  {places[0]}{more}")
    fits = " or ".join(str(each) for each in reports if reports[each] == reports[best])
    print(
        f"With --api {fits}, numbatf lacks {len(reports[best]) or 'none'} of the "
        f"{len(uses)} TensorFlow names in {len(files) - unread} file(s)."
        + (f" {unread} could not be read." if unread else "")
    )
    return 1 if reports[best] or unread else 0


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(name for name in inner if not _is_foreign(Path(folder, name)))
        yield from (
            Path(folder, name) for name in sorted(names) if name.endswith((".py", ".ipynb"))
        )


def _is_foreign(folder: Path) -> bool:
    is_environment = folder.name == "site-packages" or os.path.exists(folder / "pyvenv.cfg")
    return is_environment or folder.name.startswith(".")


def _lacking(uses: Uses, api: int) -> Uses:
    """The names that are not there, each cut after its first missing part."""
    found: Uses = defaultdict(list)
    roots = {package: Place(api, path) for package, path in PACKAGES.items()}
    for dotted, places in uses.items():
        package, *names = dotted.split(".")
        known = exists(roots[package], names)
        if known < len(names):
            found[".".join([package, *names[: known + 1]])] += places
    return found


def _parts(file: Path) -> Iterator[tuple[str, str | bytes]]:
    """A script whole, or a notebook cell by cell, without the lines that are not Python."""
    if file.suffix != ".ipynb":
        yield f"{file}:", file.read_bytes()
        return
    match json.loads(file.read_bytes()):
        case {"cells": [*cells]}:
            for number, cell in enumerate(cells, 1):
                if isinstance(cell, dict) and cell.get("cell_type") == "code":
                    text = "".join(map(str, cell.get("source") or ""))
                    code = re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", text)
                    yield f"{file}: cell {number}, line ", code
        case _:
            raise ValueError("it is not a notebook of format 4")


def _uses_in(file: Path) -> Iterator[tuple[str, str]]:
    reader = _Reader()
    for where, source in _parts(file):
        with warnings.catch_warnings(action="ignore"):
            reader.read(ast.parse(source, file.name))
        yield from ((name, f"{where}{line}") for name, line in reader.found)


class _Reader(ast.NodeVisitor):
    """Follows imports, and assignments such as `slim = tf.contrib.slim`."""

    def __init__(self) -> None:
        self.aliases: dict[str, str] = {}
        self.found: list[tuple[str, int]] = []
        self.assigned: tuple[str, ...] = ()
        """The names that the program itself puts into TensorFlow's modules."""

    def read(self, tree: ast.AST) -> None:
        # Twice, since a function may stand above the import that it relies on.
        for _ in range(2):
            self.found = []
            self.visit(tree)

    def _dotted(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.Attribute):
            owner = self._dotted(node.value)
            return owner and f"{owner}.{node.attr}"
        return self.aliases.get(node.id) if isinstance(node, ast.Name) else None

    def _imported(self, dotted: str, alias: str, meaning: str, line: int) -> None:
        if dotted.partition(".")[0] in PACKAGES:
            self.aliases[alias] = meaning
            self.found.append((dotted.removesuffix(".*"), line))

    def visit_Import(self, node: ast.Import) -> None:
        for item in node.names:
            bound = item.name if item.asname else item.name.partition(".")[0]
            self._imported(item.name, item.asname or bound, bound, node.lineno)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for item in node.names if node.level == 0 else ():
            dotted = f"{node.module}.{item.name}"
            self._imported(dotted, item.asname or item.name, dotted, node.lineno)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.generic_visit(node)
        dotted = self._dotted(node.value)
        for name in (item.id for item in node.targets if isinstance(item, ast.Name)):
            self.aliases.pop(name, None)
            if dotted:
                self.aliases[name] = dotted

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        outer = self.aliases
        hidden = {item.arg for item in ast.walk(node.args) if isinstance(item, ast.arg)}
        self.aliases = {name: dotted for name, dotted in outer.items() if name not in hidden}
        self.generic_visit(node)
        self.aliases = outer

    def visit_Attribute(self, node: ast.Attribute) -> None:
        dotted = self._dotted(node)
        if dotted is None:
            self.generic_visit(node)
        elif isinstance(node.ctx, ast.Store):
            self.assigned += (f"{dotted}.",)
        elif not f"{dotted}.".startswith(self.assigned):
            self.found.append((dotted, node.lineno))
