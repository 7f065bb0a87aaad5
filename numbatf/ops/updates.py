"""The optimizers' update ops. Each lowers to one loop that changes its variables in place."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf import ir
from numbatf.compiler.state import Ref
from numbatf.graph import sizes
from numbatf.graph.dtypes import FLOATS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape


def update(name: str, inputs: str, **attrs: Any) -> Callable[[Callable[..., Any]], Op]:
    """Makes an op of `formula(*inputs, **attrs)`, which gives the variables' new values.

    In `inputs`, `&` marks a variable. The gradient is "grad" or "delta"; the rest are scalars.
    """
    names = inputs.split()
    signature = ", ".join(f"{item.lstrip('&')}: {'&' * item.startswith('&')}T" for item in names)
    op = Op(
        name, signature + " -> &T", attrs={"use_locking": False, **attrs}, writes=True, T=FLOATS
    )

    @op.shape
    def _(*shapes: Shape) -> Shape:
        out: Shape = None
        for item, shape in zip(names, shapes, strict=True):
            if item.startswith("&") or item in ("grad", "delta"):
                out = sizes.merge(
                    out, shape, f"The shapes of the variable and of {item.lstrip('&')},"
                )
            else:
                sizes.with_rank(shape, 0, item)
        return out

    def define(formula: Callable[..., Any]) -> Op:
        @op.lowering
        def _(*given: Any, attrs: dict[str, Any]) -> Ref:
            refs = [item for item in given if isinstance(item, Ref)]
            values = [item.read() if isinstance(item, Ref) else item for item in given]
            options = {key: attrs[key] for key in op.attrs if key != "use_locking"}
            for ref, value in zip(refs, formula(*values, **options), strict=True):
                ref.write(value)
            return refs[0]

        return op.no_gradient()

    return define


def flushed(x: ir.Value) -> ir.Value:
    """A decaying average would linger among the subnormals, on which many processors crawl."""
    return ir.select(abs(x) < np.finfo(x.dtype).tiny, 0, x)


@update("ApplyGradientDescent", "&var alpha delta")
def gradient_descent(var: ir.Value, rate: ir.Value, grad: ir.Value) -> list[ir.Value]:
    return [var - grad * rate]


@update("ApplyMomentum", "&var &accum lr grad momentum", use_nesterov=False)
def momentum(
    var: ir.Value,
    accum: ir.Value,
    rate: ir.Value,
    grad: ir.Value,
    decay: ir.Value,
    use_nesterov: bool,
) -> list[ir.Value]:
    accum = flushed(accum * decay + grad)
    return [var - (grad * rate + accum * decay * rate if use_nesterov else accum * rate), accum]


@update(
    "ApplyAdam",
    "&var &m &v beta1_power beta2_power lr beta1 beta2 epsilon grad",
    use_nesterov=False,
)
def adam(*inputs: ir.Value, use_nesterov: bool) -> list[ir.Value]:
    var, m, v, beta1_power, beta2_power, rate, beta1, beta2, epsilon, grad = inputs
    rate = rate * ir.apply("sqrt", 1 - beta2_power) / (1 - beta1_power)
    m = flushed(m + (grad - m) * (1 - beta1))
    v = flushed(v + (grad * grad - v) * (1 - beta2))
    direction = grad * (1 - beta1) + beta1 * m if use_nesterov else m
    return [var - direction * rate / (ir.apply("sqrt", v) + epsilon), m, v]
