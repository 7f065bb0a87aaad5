"""Rewrites a function's tree with malt, so that its statements call our operators."""

import ast
import importlib.util  # noqa: F401  (malt uses it, but does not import it)
import types
from typing import Any

from malt.core import converter
from malt.impl import api
from malt.pyct import anno, inspect_utils, naming, origin_info, transformer

_OPTIONS = converter.ProgramContext(
    converter.ConversionOptions(
        recursive=True, user_requested=False, optional_features=converter.Feature.ASSERT_STATEMENTS
    )
)


def rewritten(node: ast.AST, function: types.FunctionType) -> ast.AST:
    """Each new node has the line that it came from, so that errors point at the program's text."""
    code, names = function.__code__, inspect_utils.getnamespace(function)
    for item in ast.walk(node):
        if hasattr(item, "lineno"):
            place = origin_info.Location(code.co_filename, item.lineno, 0)
            anno.setanno(item, anno.Basic.ORIGIN, origin_info.OriginInfo(place, None, "", None))
    about = transformer.EntityInfo(code.co_name, "", code.co_filename, (), names)
    root = api.PyToPy().transform_ast(
        node, transformer.Context(about, naming.Namer(names), _OPTIONS)
    )
    pending: list[tuple[Any, int]] = [(root, code.co_firstlineno)]
    while pending:
        new, line = pending.pop()
        origin = anno.getanno(new, anno.Basic.ORIGIN, default=None)
        new.lineno = new.end_lineno = line = line if origin is None else origin.loc.lineno
        new.col_offset = new.end_col_offset = -1
        pending += ((child, line) for child in ast.iter_child_nodes(new))
    return root
