"""Lowers a sum over ranks to steps that run while the backward pass goes on.

Values go in buckets. A large one is its own bucket, and is summed where it lies in the arena.
"""

import functools
import itertools
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from numbatf import ir
from numbatf.collectives import job
from numbatf.compiler.lower import LoweringContext
from numbatf.compiler.state import Effects
from numbatf.graph import errors
from numbatf.ir.values import Call, Input, Result, ancestry
from numbatf.runtime import gpus
from numbatf_kernels import collectives as kernels
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape

_LARGE_BYTES, _BUCKET_BYTES = 2**18, 2**22
_MOST_ITEMS = 2**31 - 1
_INT64 = np.dtype(np.int64)
# Ranks may plan for different batch sizes, so only dependencies keep their collectives in order.
_latest: weakref.WeakKeyDictionary[Effects, ir.Value] = weakref.WeakKeyDictionary()


class _Flight:
    """One sum on its way. It equals only itself, so no two sums are ever merged."""

    def __init__(self) -> None:
        self.words = np.zeros(2, np.int64)
        self.span: Span | None = None


def _start(tape: Tape, *given: Span | _Flight) -> None:
    *_, x, flight = given
    assert isinstance(x, Span) and isinstance(flight, _Flight)
    own, flight.span = job.current(), x
    state = own.library, tape.fixed(own.ledger), tape.fixed(flight.words)
    kind = own.kind_of(x.dtype)
    tape.call(kernels.start, *state, x.at(), x.size, kind, title="start allreduce")
    tape.between[flight] = lambda: tape.call(kernels.advance, *state, title="advance allreduce")


def _finish(tape: Tape, x: Span, flight: _Flight) -> None:
    assert flight.span is not None and flight.span.buffer is x.buffer, "a sum moved on its way"
    own = job.current()
    del tape.between[flight]
    state = own.library, tape.fixed(own.ledger), tape.fixed(flight.words)
    tape.call(kernels.finish, *state, x.at(), title="finish allreduce")


def _start_and_finish(tape: Tape, *given: Any) -> None:
    _start(tape, *given)
    _finish(tape, *given[-2:])


def _sum_nearby(tape: Tape, *given: Span | _Flight) -> None:
    x, own = given[-2], job.current()
    assert isinstance(x, Span)
    ledger, slots = tape.fixed(own.ledger), tape.fixed(own.slots.view(x.dtype))
    arguments = own.library, ledger, x.reshape([x.size]), slots, own.rank
    tape.call(kernels.sum_nearby, *arguments, title="allreduce")


def _report(tape: Tape, *given: Span) -> None:
    tape.call(kernels.report, tape.fixed(job.current().ledger), given[-1])


def _in_place(routine: object, after: Sequence[ir.Value], x: ir.Value, flight: _Flight) -> ir.Value:
    inputs = [*after, ir.contiguous(x)]
    call = Call(routine, inputs, [(x.shape, x.dtype)], (flight,), False)  # type: ignore[arg-type]
    call.updates = True
    return Result(call, 0, x.shape, x.dtype)


def _buckets(values: Sequence[ir.Value]) -> Iterator[list[int]]:
    """Places in `values`, which are in the order in which they become ready."""
    filling: dict[np.dtype, list[int]] = {}
    for at, value in enumerate(values):
        width = value.dtype.itemsize
        if value.size > _MOST_ITEMS:
            raise ValueError(f"{value.size:,} elements are more than one allreduce can take")
        if value.size * width >= _LARGE_BYTES:
            yield [at]
        elif value.size:
            filling.setdefault(value.dtype, []).append(at)
            if sum(values[each].size for each in filling[value.dtype]) * width >= _BUCKET_BYTES:
                yield filling.pop(value.dtype)
    yield from filling.values()


def _hoist(value: ir.Value, born: float) -> None:
    """Steps run by serial, so this puts what was made since `born` right after its inputs."""
    for node in ancestry([value], born):
        if node.serial > born:
            node.serial = max((x.serial for x in node.inputs), default=0) + 2**-10


def sums(values: Sequence[ir.Value], context: LoweringContext) -> list[ir.Value]:
    """Each value, summed over the ranks."""
    own, results, born = job.current(), list(values), Input(_INT64, ()).serial
    after = [_latest[context.effects]] if context.effects in _latest else []
    # Within a machine the cores themselves move the data, so there is nothing to overlap. A GPU's
    # arrays are on the host for only one step.
    overlaps = own.slots is None and not gpus.found()
    routine = _start if overlaps else _start_and_finish if own.slots is None else _sum_nearby
    begun = []
    for places in _buckets(values):
        flat = [ir.reshape(values[at], (values[at].size,)) for at in places]
        whole, flight = flat[0] if len(flat) == 1 else ir.concatenate(flat, 0), _Flight()
        after = [_in_place(routine, after, whole, flight)]
        begun.append((places, after[0], flight))
    if begun and overlaps:
        _hoist(after[0], born)
    totals = []
    for places, total, flight in begun:
        totals.append(_in_place(_finish, [], total, flight) if overlaps else total)
        starts = itertools.accumulate((values[at].size for at in places), initial=0)
        for at, first in zip(places, starts, strict=False):
            shape = values[at].shape
            results[at] = ir.reshape(
                ir.index(totals[-1], slice(first, first + values[at].size)), shape
            )
    if totals:
        (fault,) = ir.call(_report, totals, [((1,), _INT64)])
        _latest[context.effects] = fault
        failure = functools.partial(_failure, context.op)
        context.check(ir.reshape(fault.eq(0), ()), failure, [fault])
    return results


def _failure(op: object, fault: np.ndarray) -> Exception:
    differs = fault[0] == kernels.SIZES_DIFFER
    kind = errors.InvalidArgumentError if differs else errors.UnavailableError
    return kind(None, op, job.current().explain(int(fault[0])))
