"""Convolution over any number of spatial axes, and its gradients, as contractions.

Images are [batch, *spatial, channels], and filters [*spatial, in channels, out channels]. With
fewer in channels than the image has, the filter's out channels split into groups.
"""

import itertools
from collections.abc import Sequence
from typing import Any

from numbatf_kernels.cpu import loops, winograd
from numbatf_kernels.cpu.contraction import Axis, Contraction, contract
from numbatf_kernels.cpu.winograd import Plan
from numbatf_kernels.memory import Span, Strided
from numbatf_kernels.tape import Tape
from numbatf_kernels.window import Slide


def conv(tape: Tape, x: Span, w: Span, out: Span, window: Sequence[Slide]) -> None:
    if not x.size or not w.size:
        loops.zero(tape, loops.whole(out))
        return
    if tape.is_cpu and (plan := fast_plan(conv, x, w, out, window)):
        return _by_plan(tape, x, w, out, plan)
    x = _padded(tape, x, [(axis.before, axis.reach) for axis in window])
    groups, pixels, taps, features = _axes(x, w, out, window)
    problem = Contraction(
        batch=[groups],
        rows=[Axis(size, a=in_x, c=in_y) for size, in_x, _, in_y in pixels],
        depth=taps,
        columns=features,
    )
    contract(tape, x, w, out, problem, "conv")


def conv_filter_gradient(tape: Tape, x: Span, dy: Span, out: Span, window: Sequence[Slide]) -> None:
    if not x.size or not dy.size:
        loops.zero(tape, loops.whole(out))
        return
    plan = winograd.choose(x.shape[0], out.shape, window, x.dtype, tape.threads)
    if tape.is_cpu and plan and x.shape[-1] == plan.channels and plan.features >= plan.tile.lanes:
        return winograd.filter_gradient(tape, x, dy, out, plan)
    x = _padded(tape, x, [(axis.before, axis.reach) for axis in window])
    groups, pixels, taps, features = _axes(x, out, dy, window)

    def swapped(axis: Axis) -> Axis:
        return Axis(axis.size, axis.a, axis.c, axis.b)

    problem = Contraction(
        batch=[swapped(groups)],
        rows=[swapped(axis) for axis in taps],
        depth=[swapped(axis) for axis in pixels],
        columns=features,
    )
    contract(tape, x, dy, out, problem, "conv filter gradient")


def conv_input_gradient(tape: Tape, w: Span, dy: Span, out: Span, window: Sequence[Slide]) -> None:
    """Inputs that are a stride apart meet the same taps, so each such phase is one contraction."""
    if tape.is_cpu and (plan := fast_plan(conv_input_gradient, dy, w, out, window)):
        return _by_plan(tape, dy, w, out, plan)
    phases = [_phases(axis) for axis in window]
    covered = all(len(own) == min(a.stride, a.size) for own, a in zip(phases, window, strict=True))
    if not covered or not dy.size:
        loops.zero(tape, loops.whole(out))
    if not dy.size or not all(phases):
        return
    margins = []
    for own in phases:
        before = max(0, *(len(taps) * back - back - first for _, taps, first, back in own))
        margins.append((before, before + max(first + len(inputs) for inputs, _, first, _ in own)))
    dy = _padded(tape, dy, margins)
    channels, features = w.shape[-2], w.shape[-1] // (out.shape[-1] // w.shape[-2])
    for phase in itertools.product(*phases):
        rows, depth = [Axis(out.shape[0], a=dy.strides[0], c=out.strides[0])], []
        in_dy = in_w = in_dx = 0
        for axis, (inputs, taps, first, back) in enumerate(phase):
            dy_step, w_step, dx_step = dy.strides[axis + 1], w.strides[axis], out.strides[axis + 1]
            rows.append(Axis(len(inputs), a=dy_step, c=inputs.step * dx_step))
            depth.append(Axis(len(taps), a=-back * dy_step, b=taps.step * w_step))
            in_dy += (margins[axis][0] + first) * dy_step
            in_w += taps.start * w_step
            in_dx += inputs.start * dx_step
        problem = Contraction(
            batch=[Axis(out.shape[-1] // channels, a=features, b=features, c=channels)],
            rows=rows,
            depth=[*depth, Axis(features, a=1, b=1)],
            columns=Axis(channels, b=w.strides[-2], c=1),
            starts=(in_dy, in_w, in_dx),
        )
        contract(tape, dy, w, out, problem, "conv input gradient")


def fast_plan(routine: Any, x: Any, w: Any, out: Any, window: Sequence[Slide]) -> Plan | None:
    """How `conv` or `conv_input_gradient` is done in fewer products, given its arrays' shapes."""
    is_forward = routine is conv
    if not x.size or (x if is_forward else out).shape[-1] != w.shape[-2]:
        return None
    choose = winograd.choose if is_forward else winograd.choose_backward
    return choose(x.shape[0], w.shape, window, x.dtype)


def _by_plan(tape: Tape, x: Span, w: Span, out: Span, plan: Plan) -> None:
    transformed = tape.scratch(plan.filter_shape, w.dtype)
    winograd.transform_filter(tape, w, transformed, plan.filter)
    winograd.convolve(tape, x, transformed, out, plan)


def _phases(axis: Slide) -> list[tuple[range, range, int, int]]:
    """(inputs, taps, first, back): input i meets tap t at output first + i - t * back."""
    phases = []
    for start in range(min(axis.stride, axis.size)):
        shifted = start + axis.before
        taps = [t for t in range(axis.taps) if (shifted - t * axis.dilation) % axis.stride == 0]
        if taps:
            step = taps[1] - taps[0] if len(taps) > 1 else axis.taps
            first = (shifted - taps[0] * axis.dilation) // axis.stride
            inputs = range(start, axis.size, axis.stride)
            back = step * axis.dilation // axis.stride
            phases.append((inputs, range(taps[0], axis.taps, step), first, back))
    return phases


def _axes(
    x: Span, w: Span, y: Span, window: Sequence[Slide]
) -> tuple[Axis, list[Axis], list[Axis], Axis]:
    """Groups, pixels, taps and features, with their strides through x, w and y in that order."""
    channels, groups = w.shape[-2], x.shape[-1] // w.shape[-2]
    features = w.shape[-1] // groups
    pixels, taps = [Axis(x.shape[0], a=x.strides[0], c=y.strides[0])], []
    for number, axis in enumerate(window):
        step = x.strides[number + 1]
        pixels.append(Axis(axis.outputs, a=axis.stride * step, c=y.strides[number + 1]))
        taps.append(Axis(axis.taps, a=axis.dilation * step, b=w.strides[number]))
    taps.append(Axis(channels, a=1, b=w.strides[-2]))
    return Axis(groups, channels, features, features), pixels, taps, Axis(features, b=1, c=1)


def _padded(tape: Tape, x: Span, margins: Sequence[tuple[int, int]]) -> Span:
    """x with zeros round it: for each spatial axis, so many before, and at least so long in all."""
    sizes = x.shape[1:-1]
    spatial = [max(at + size, least) for size, (at, least) in zip(sizes, margins, strict=True)]
    if tuple(spatial) == sizes:
        return x
    padded = tape.scratch((x.shape[0], *spatial, x.shape[-1]), x.dtype)
    shape, start = list(padded.shape), 0
    for axis, (before, _) in enumerate(margins, 1):
        stride, end = padded.strides[axis], before + x.shape[axis]
        for first, stop in (0, before), (end, padded.shape[axis]):
            shape[axis] = stop - first
            loops.zero(tape, Strided(padded, tuple(shape), padded.strides, start + first * stride))
        shape[axis], start = x.shape[axis], start + before * stride
    loops.copy(tape, loops.whole(x), Strided(padded, x.shape, padded.strides, start))
    return padded
