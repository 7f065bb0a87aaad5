"""The record of an op that makes a dataset."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf.compiler.lower import RunContext
from numbatf.data.running.calls import Call, bound
from numbatf.data.running.items import Source, boxed, owned
from numbatf.graph.record import Argument, Op, Rule
from numbatf.ops.handles import held

DATASET_OPS: dict[str, Op] = {}


def source_at(handle: np.ndarray) -> Source:
    return held(handle, Source, "a dataset")


def _plain(argument: Argument, value: Any) -> Any:
    if argument.kind == "variant":
        return list(map(source_at, value)) if argument.is_list else source_at(value)
    if argument.is_list:
        return owned(value)
    if argument.kind == "string":
        return value.reshape(-1).tolist()
    if value.ndim:
        raise ValueError(f"{argument.name} must be a scalar, not of shape {list(value.shape)}")
    return value.item()


def dataset_op(name: str, inputs: str, **defaults: Any) -> Callable[[Callable[..., Source]], Op]:
    """Makes an op of `rule(*inputs, **attrs)`, which returns a Source. It may name `context`.

    The rule gets a Source for a dataset, a Python value for a scalar, a list for strings, and a
    Call for a function. What the functions capture comes last in the op's list of inputs, and the
    rule gets that list only if something else is in it.
    """

    def define(function: Callable[..., Source]) -> Op:
        attrs = {"output_types": ..., "output_shapes": ..., **defaults}
        op = DATASET_OPS[name] = Op(name, f"{inputs} -> variant", attrs=attrs, stateful=True)
        op.no_gradient()
        op.shape(lambda *shapes: ())
        rule = Rule.of(function)

        @op.host
        def _(*arrays: Any, attrs: dict[str, Any], context: RunContext) -> np.ndarray:
            given = list(map(_plain, op.inputs, arrays))
            calls: dict[str, Call] = {}
            for at, argument in enumerate(op.inputs):
                if argument.name == "other_arguments":
                    calls, given[at] = bound(attrs, given[at], context)
            given = given[: function.__code__.co_argcount]
            source = rule(given, {**attrs, **calls})
            flat = [x for item in given for x in (item if type(item) is list else [item])]
            parts = [x for x in (*flat, *calls.values()) if isinstance(x, Source | Call)]
            source.is_quiet &= all(part.is_quiet for part in parts)
            earlier = [x for part in flat if isinstance(part, Source) for x in part.seeders]
            source.seeders += tuple(dict.fromkeys(earlier))
            return boxed(source)

        return op

    return define
