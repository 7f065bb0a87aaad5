"""How many turns a loop makes, where its test compares a counter with a limit."""

from collections.abc import Sequence

from numbatf import ir
from numbatf.ir.nested import State
from numbatf.ir.values import Map, Value
from numbatf_kernels.memory import ceil_div


def bound_turns(again: Value, states: Sequence[State]) -> tuple[int | None, bool]:
    """The most turns that a loop makes once it starts, given `again`, its test of the new state.

    Also whether it makes just so many.
    """
    if _is(again, "and"):
        bounds = [bound_turns(term, states) for term in again.inputs]
        known = [most for most, _ in bounds if most is not None]
        return min(known, default=None), all(is_exact for _, is_exact in bounds)
    if _is(again, "less") or _is(again, "less_equal"):
        for sign, (counter, limit) in (1, again.inputs), (-1, again.inputs[::-1]):
            state = next((state for state in states if state.new is counter), None)
            stride, furthest = state and _stride(state), _furthest(limit, sign)
            if state and stride and stride * sign > 0 and furthest is not None:
                distance = furthest - sign * ir.integers(state.start)[0] + _is(again, "less_equal")
                return max(ceil_div(distance, abs(stride)), 1), limit.is_constant
    return None, False


def _is(value: Value, name: str) -> bool:
    return isinstance(value, Map) and value.name == name


def _stride(state: State) -> int | None:
    """What each turn adds, if the state is an integer that starts from a constant."""
    start, old, new = state
    if start.is_constant and new.dtype.kind == "i" and (_is(new, "add") or _is(new, "subtract")):
        first, second = new.inputs
        if first is old and second.is_constant:
            return ir.integers(second)[0] * (1 if _is(new, "add") else -1)
        if second is old and first.is_constant and _is(new, "add"):
            return ir.integers(first)[0]
    return None


def _furthest(limit: Value, sign: int) -> int | None:
    """The most that `sign * limit` can be."""
    if limit.is_constant:
        return sign * ir.integers(limit)[0]
    if _is(limit, "minimum" if sign > 0 else "maximum"):
        bounds = [_furthest(term, sign) for term in limit.inputs]
        return min((bound for bound in bounds if bound is not None), default=None)
    return None
