"""Which functions AutoGraph rewrites, and what it calls in place of Python's built-ins."""

from __future__ import annotations

import ast
import functools
import inspect
import sys
import threading
import types
import weakref
from collections.abc import Callable
from typing import Any

from numbatf.eager.autograph import built_ins, sources
from numbatf.graph.graph import get_default_graph
from numbatf.support import logs

# Libraries whose control flow never depends on a symbolic tensor.
_LIBRARIES = frozenset(
    {"numbatf", "numbatf_kernels", "numpy", "scipy", "pandas", "matplotlib", "absl", "malt", "PIL"}
    | {"google", "h5py", "six", "tqdm", "sklearn", "pytest", "_pytest", "IPython"}
    | sys.stdlib_module_names - {"test"}
)
_NOT_PLAIN = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_CONTROL = ast.If, ast.IfExp, ast.For, ast.While, ast.BoolOp, ast.Not, ast.Assert
_codes: weakref.WeakKeyDictionary[types.CodeType, dict[str, Any]] = weakref.WeakKeyDictionary()


class _State(threading.local):
    is_off = False
    loop_options: dict[str, Any] | None = None


state = _State()


def converted(function: Any) -> Any:
    """A callable as AutoGraph runs it. Outside a graph, and for library code, it is unchanged."""
    if state.is_off or get_default_graph().is_eager:
        return function
    if isinstance(function, types.MethodType):
        inner = converted(function.__func__)
        return (
            function if inner is function.__func__ else types.MethodType(inner, function.__self__)
        )
    if isinstance(function, functools.partial):
        return functools.partial(converted(function.func), *function.args, **function.keywords)
    if isinstance(function, types.FunctionType):
        return _converted_function(function)
    call = (
        None
        if isinstance(function, type)
        else inspect.getattr_static(type(function), "__call__", None)
    )
    if isinstance(call, types.FunctionType) and (inner := converted(call)) is not call:
        return types.MethodType(inner, function)
    return function


def _converted_function(function: types.FunctionType) -> Callable[..., Any]:
    code, module = function.__code__, function.__globals__.get("__name__") or ""
    is_library = module.partition(".")[0] in _LIBRARIES and not module.startswith(
        "numbatf.examples"
    )
    if is_library or code.co_flags & _NOT_PLAIN or sources.OPERATORS in code.co_freevars:
        return function
    by_file = _codes.setdefault(code, {})  # equal code may stand in several files
    if code.co_filename not in by_file:
        by_file[code.co_filename] = _rewritten(function)
    found = by_file[code.co_filename]
    return function if found is None else sources.with_code(function, *found)


def _rewritten(function: types.FunctionType) -> tuple[types.CodeType, Any] | None:
    """New code, and the module of its operators. None leaves the function as it is."""
    try:
        node = sources.definition_of(function)
        if node is None:
            return None
        items = list(ast.walk(node))
        if any(isinstance(item, _CONTROL) for item in items):
            from numbatf.eager.autograph import rewriting, statements

            return sources.compiled(
                rewriting.rewritten(node, function), function.__code__
            ), statements
    except Exception as error:  # malt raises many kinds
        logs.warning(
            f"AutoGraph cannot rewrite {function.__qualname__}, so its `if`, `for` and `while` "
            f"cannot depend on a tensor: {type(error).__name__}: {error}"
        )
        return None
    # Most functions only call others, and malt's analysis would be the bulk of their trace.
    for item in items:
        if isinstance(item, ast.Call):
            operators = ast.Name(sources.OPERATORS, ast.Load())
            item.func = ast.Call(ast.Attribute(operators, "callee", ast.Load()), [item.func], [])
    return sources.compiled(node, function.__code__), sys.modules[__name__]


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    """Decorates a function that AutoGraph must leave as it is, with all that it calls."""
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def plain(*args: Any, **kwargs: Any) -> Any:
        was_off, state.is_off = state.is_off, True
        try:
            return func(*args, **kwargs)
        finally:
            state.is_off = was_off

    return plain


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """As the first statement of a loop on tensors, gives it the options of `tf.while_loop`.

    `shape_invariants` lists pairs of a variable and its shape.
    """
    if state.loop_options is not None:
        given = {"maximum_iterations": maximum_iterations, "shape_invariants": shape_invariants}
        state.loop_options.update((key, value) for key, value in given.items() if value is not None)


def callee(function: Any) -> Any:
    """What rewritten code calls in place of `function`."""
    if isinstance(function, type | types.BuiltinFunctionType):
        return built_ins.replacement(function)
    return converted(function)
