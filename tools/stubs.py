"""Writes stubs/numbatf-stubs, which tells editors and type checkers what each namespace holds:

    python -m tools.stubs

They read source and run nothing, so they cannot follow a namespace that loads lazily, or see a
function that another one makes. A stub imports each name from where it is defined, or else declares
it. The run fails if a public name has no docstring, and with `--check` if a stub is out of date.
"""

import argparse
import ast
import collections
import functools
import importlib
import inspect
import re
import shutil
import sys
import textwrap
from pathlib import Path

import numbatf
from tools import missing

FOLDER = missing.ROOT / "stubs" / "numbatf-stubs"
_HEAD = "# Written by `python -m tools.stubs`."


def _is_ours(value):
    home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    return str(home).startswith("numbatf")


def _is_from(value, module):
    return getattr(value, "__module__", None) == module.__name__


@functools.cache
def _definitions(module):
    """The functions and classes at the top of a module's source, with their docstrings."""
    tree = ast.parse(Path(module.__file__).read_bytes())
    found = (node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef))
    return {node.name: ast.get_docstring(node) for node in found}


def _only_reexports(module):
    return all(name.startswith("_") for name in _definitions(module))


def namespaces():
    """The public names of each public module, parents first. Inner modules are left out."""
    theirs = collections.defaultdict(set)
    for api in missing.TOPS:
        for space, names in missing.recorded(api).items():
            theirs[space].update(names)
    found = {}
    pending = collections.deque(("tf", importlib.import_module(x)) for x in missing.TOPS.values())
    while pending:
        path, module = pending.popleft()
        if module in found:
            continue
        found[module] = {}
        for name in sorted(name for name in dir(module) if not name.startswith("_")):
            value = getattr(module, name)
            if inspect.ismodule(value):
                # contrib's inner modules are public, and programs name them.
                is_open = path.startswith("tf.contrib") and hasattr(module, "__path__")
                is_public = name in theirs[path] or (is_open and name != "later")
                if not is_public or type(value) not in (type(sys), type(numbatf)):
                    continue
                if _is_ours(value):
                    pending.append(("tf" if path == "tf.compat" else f"{path}.{name}", value))
            elif not (_only_reexports(module) or name in theirs[path] or _is_from(value, module)):
                continue
            found[module][name] = value
    return found


def _source(value):
    """The module and name by which a reader of source finds `value` and its docstring, or None."""
    if inspect.ismodule(value):
        return value.__name__.rpartition(".")[::2]
    home, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if home not in sys.modules or getattr(sys.modules[home], str(name), None) is not value:
        return None
    if _is_ours(value) and _definitions(sys.modules[home]).get(name) != inspect.getdoc(value):
        return None
    return home, name


class _Written(str):
    """A default value, as a signature is to show it."""

    __repr__ = str.__str__


def _parameters(function):
    try:
        given = inspect.signature(function).parameters.values()
    except ValueError:
        return "*args, **kwargs"

    def plain(parameter):
        default = parameter.default
        if default is not parameter.empty and type(default) not in (bool, int, str, type(None)):
            is_short = isinstance(default, float) and abs(default) < 1e30
            default = default if is_short else _Written("...")
        return parameter.replace(default=default, annotation=parameter.empty)

    return str(inspect.Signature(list(map(plain, given))))[1:-1]


def _docstring(value):
    text = inspect.cleandoc(value.__doc__ or "").replace("\\", "\\\\")
    return '"""' + text.replace('"""', "'''").removesuffix('"') + '"""'


class _File:
    """One stub, as it is put together."""

    def __init__(self, path):
        self._path, self._imports, self.lines = path, collections.defaultdict(set), []

    def take(self, source, name):
        """Imports under `name`. A stub exports an import only if it reads `x as x`."""
        self._imports[source[0]].add(f"{source[1]} as {name}")
        return name

    def take_class(self, kind):
        """A private name for `kind`, as public ones such as `bool` and `tuple` are taken."""
        source = _source(kind) if kind is not object else None
        source = source or ("typing", "Any")
        return self.take(source, f"_type_{source[1]}")

    def declare(self, name, value):
        body = _docstring(value)
        if inspect.isclass(value):
            base = next((x for x in value.__mro__[1:] if _is_ours(x) and _source(x)), object)
            head = f"class {name}({self.take_class(base)}):"
            if base is not object:
                body += f"\ndef __init__(self, {_parameters(value)}): ..."
        else:
            head = f"def {name}({_parameters(value)}):"
        self.lines.append(f"{head}\n{textwrap.indent(body, '    ')}")

    def write(self, *top):
        imports = [
            f"from {home} import {item}" if home else f"import {item}"
            for home, taken in sorted(self._imports.items())
            for item in sorted(taken)
        ]
        self._path.parent.mkdir(parents=True, exist_ok=True)
        text = "\n".join([_HEAD, *top, *imports, *self.lines, ""])
        self._path.write_text(text, encoding="utf-8")


def _path_of(module):
    return FOLDER / Path(module.__file__).relative_to(missing.ROOT / "numbatf").with_suffix(".pyi")


def _libraries(module):
    """Those whose names it takes wholesale, as tf.flags does absl's. They vary with the version."""
    source = Path(module.__file__).read_text(encoding="utf-8")
    return re.findall(r"^from (?!numbatf)(\S+) import \*", source, re.M)


def _own(module, names):
    theirs = [vars(sys.modules[library]) for library in _libraries(module)]
    return {key: x for key, x in names.items() if all(y.get(key, sys) is not x for y in theirs)}


def _write_namespace(module, names, declared):
    """Declarations go under _made, since jedi prefers whatever source has the same full name."""
    short = module.__name__.removeprefix("numbatf.").replace(".", "_")
    stub, made = _File(_path_of(module)), _File(FOLDER / "_made" / f"{short}.pyi")
    for name, value in _own(module, names).items():
        source = _source(value)
        if source and source[1] == name:
            stub.take(source, name)
        elif source:
            stub.lines.append(f"{name} = {stub.take(source, f'_{name}')}")
        elif callable(value):
            if id(value) not in declared:
                made.declare(name, value)
            home, own = declared.setdefault(id(value), (short, name))
            stub.lines.append(f"{name} = {stub.take(('numbatf._made', home), f'_in_{home}')}.{own}")
        else:
            stub.lines.append(f"{name}: {stub.take_class(type(value))}")
    if "__version__" in vars(module):
        stub.lines.append("__version__: str")
    stub.write(_docstring(module), *(f"from {name} import *" for name in _libraries(module)))
    if made.lines:
        made.write()


def write(spaces):
    shutil.rmtree(FOLDER, ignore_errors=True)
    declared = {}
    for module in filter(_only_reexports, spaces):
        _write_namespace(module, spaces[module], declared)
    _File(FOLDER / "_made" / "__init__.pyi").write()
    (FOLDER / "py.typed").write_text("partial\n")


def _is_current(module, names):
    """Whether the stub has these names, and all that it imports is still there."""
    text = _path_of(module).read_text(encoding="utf-8") if _path_of(module).exists() else ""
    text = text.split('"""', 2)[-1]  # past the docstring
    has = re.findall(r"^(?:(?:from \S+ )?import \w+ as )?([a-zA-Z]\w*)(?:$| = |: )", text, re.M)
    taken = re.findall(r"^from (numbatf(?!\._made)\S*) import (\w+)", text, re.M)
    is_whole = set(has) == set(_own(module, names))
    return is_whole and all(hasattr(sys.modules.get(x), y) for x, y in taken)


def faults(spaces):
    """A sentence for each stale stub, and for each public name of ours that has no docstring."""
    for module, names in spaces.items():
        if _only_reexports(module) and not _is_current(module, names):
            yield f"The stub of {module.__name__} is out of date: run `python -m tools.stubs`"
        for name, value in names.items():
            is_code = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
            if is_code and _is_ours(value) and not value.__doc__:
                yield f"{module.__name__}.{name} has no docstring"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing")
    is_check, spaces = parser.parse_args().check, namespaces()
    if not is_check:
        write(spaces)
    sys.exit("\n".join(faults(spaces)) or None)


if __name__ == "__main__":
    main()
