"""Finds a function's syntax tree in its file, and compiles a changed tree in its place."""

import ast
import copy
import functools
import linecache
import types
from typing import Any

OPERATORS = "ag__"  # what rewritten code calls the module that it uses

Definition = ast.FunctionDef | ast.Lambda


@functools.lru_cache(maxsize=32)
def _definitions(source: str) -> dict[int, list[tuple[Definition, str]]]:
    """The functions that start on each line, each with the name of the class around it."""
    found: dict[int, list[tuple[Definition, str]]] = {}
    pending: list[tuple[ast.AST, str]] = [(ast.parse(source), "")]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, Definition):
            first = min(item.lineno for item in (node, *getattr(node, "decorator_list", ())))
            found.setdefault(first, []).append((node, owner))
        owner = node.name if isinstance(node, ast.ClassDef) else owner
        pending += ((child, owner) for child in ast.iter_child_nodes(node))
    return found


def _holds(node: Definition, code: types.CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        return node.name == code.co_name
    body: Any = node.body
    spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if None not in (c, d) and d]
    first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return code.co_name == "<lambda>" and all(first <= a and b <= last for a, b in spans)


def definition_of(function: types.FunctionType) -> Definition | None:
    """A tree of the caller's own, with no decorators, defaults or annotations. None if unknown."""
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    fitting = [x for x in _definitions(source).get(code.co_firstlineno, ()) if _holds(x[0], code)]
    if not fitting:
        return None
    node, owner = copy.deepcopy(fitting[-1])  # of nested lambdas, the innermost
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.decorator_list, node.returns, node.name = [], None, "_rewritten"
    for item in ast.walk(node):
        if isinstance(item, ast.arg):
            item.annotation = None
        # Out of its class, a private name must be spelled as Python would have mangled it.
        field = {ast.Attribute: "attr", ast.Name: "id", ast.arg: "arg"}.get(type(item), "")
        name = getattr(item, field, "")
        if owner.strip("_") and name.startswith("__") and not name.endswith("__"):
            setattr(item, field, f"_{owner.lstrip('_')}{name}")
    return node


def compiled(node: Any, old: types.CodeType) -> types.CodeType:
    """Code that has the name, the file and the free variables of `old`."""
    factory: Any = ast.parse(f"def factory({OPERATORS}): pass")
    factory.body[0].args.args += map(ast.arg, old.co_freevars)
    factory.body[0].body = [node if isinstance(node, ast.stmt) else ast.Return(node)]
    code = compile(ast.fix_missing_locations(factory), old.co_filename, "exec", dont_inherit=True)
    for _ in range(2):
        code = next(item for item in code.co_consts if isinstance(item, types.CodeType))
    return code.replace(co_name=old.co_name, co_qualname=old.co_qualname)


def with_code(function: types.FunctionType, code: types.CodeType, operators: Any) -> Any:
    """The function with other code, and the same globals, closure and defaults."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    cells[OPERATORS] = types.CellType(operators)
    closure = tuple(cells[name] for name in code.co_freevars)
    new = types.FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    new.__kwdefaults__ = function.__kwdefaults__
    return new
