"""The backward pass of an eager tape as one plan, for a tape whose like has been seen before."""

from collections.abc import Hashable, Sequence
from typing import Any

from numbatf import ops
from numbatf.autodiff import backprop
from numbatf.eager.pieces import NeedsMore, Piece, parts_of, with_parts
from numbatf.graph import nest
from numbatf.graph.concrete import Applied, EagerTensor
from numbatf.graph.convert import make_constant
from numbatf.graph.functions import FuncGraph
from numbatf.runtime.plan import remember
from numbatf.runtime.recipes import Recipe

# Planning and compiling cost as much as some tens of passes made op by op.
_SIGHTINGS, _MOST_KEPT = 8, 64

_seen: dict[int, int] = {}
_replays: dict[Hashable, Any] = {}


class _Replay:
    """Builds the recorded ops again in a graph, only to differentiate them: they never run."""

    def __init__(
        self,
        steps: Sequence[Applied],
        tensors: Sequence[EagerTensor],
        ys: Sequence[EagerTensor],
        seeds: Sequence[EagerTensor | None],
        groups: Sequence[Sequence[EagerTensor]],
    ) -> None:
        graph, made, path = FuncGraph("gradient"), {}, []

        def of(x: EagerTensor) -> Any:
            if x not in made:
                made[x] = graph.placeholder(x.dtype, x.sizes, "recorded")
            return made[x]

        with graph.entered():
            for step in steps:
                bound, op = getattr(step.recipe, "bound", {}), step.recipe.op
                inputs = [
                    make_constant(bound[at], x.dtype, None) if at in bound else of(x)
                    for at, x in enumerate(step.inputs)
                ]
                kinds = [(y.dtype, y.sizes) for y in step.outputs]
                name = graph.unique_name(op.name)
                path.append(graph._record(op.definition, name, inputs, op.attrs, kinds, []))
                path[-1].recipe = step.recipe  # type: ignore[attr-defined]
                made.update(zip(step.outputs, path[-1].outputs, strict=True))
            starts = [
                ops.ones(y.sizes, y.dtype) if seed is None else of(seed)
                for y, seed in zip(ys, seeds, strict=True)
            ]
            sources = [[of(x) for x in group] for group in groups]
            found = backprop.by_group(list(map(of, ys)), starts, sources, path)
            self._form = nest.map_structure(
                lambda x: x if x is None else ops.convert_to_tensor(x),
                found,
                expand_composites=True,
            )
        fed = [at for at, x in enumerate(tensors) if x in made]
        whole = Piece(graph, [made[tensors[at]] for at in fed], parts_of(self._form))
        self._places = [fed[at] for at in whole._taken]
        self._piece = Piece(graph, whole._frontier.live, whole.outputs)
        self._is_flat = len(whole.outputs) == len(found) and not any(
            dx is None or isinstance(dx, ops.IndexedSlices) for dx in found
        )

    def __call__(self, tensors: Sequence[EagerTensor]) -> list[Any]:
        arrays = self._piece.run([tensors[at]._peek() for at in self._places])
        results = list(map(EagerTensor, arrays, self._piece._dtypes))
        return results if self._is_flat else with_parts(self._form, results)


def _declined(tensors: Sequence[EagerTensor]) -> None:
    """Stands for the replay of a tape that cannot have one."""


def replayed(
    steps: Sequence[Applied],
    ys: Sequence[Any],
    seeds: Sequence[Any],
    groups: Sequence[Sequence[Any]],
) -> list[Any] | None:
    """The gradient of each group of tensors, or None if it must be found op by op."""
    numbers: dict[Any, int] = {}
    number, parts = numbers.setdefault, list[Any]()
    replays = _replays
    for step in steps:
        if type(step.recipe) is Piece and not step.custom_gradient:
            replays = step.recipe.replays
            parts += [x.sizes for x in step.inputs]
        elif type(step.recipe) is not Recipe or step.custom_gradient or step.recipe.on_host:
            return None
        parts.append(step.recipe)
        for x in step.inputs:
            parts.append(number(x, len(numbers)))
        for y in step.outputs:
            number(y, len(numbers))
            parts.append(y.sizes)
    for group in (ys, seeds, *groups):
        parts.append(None)
        for x in group:
            if x is not None and not isinstance(x, EagerTensor):
                return None
            parts += (-1,) if x is None else (number(x, len(numbers)), x.sizes, x.dtype.name)
    replay = replays.get(key := tuple(parts))
    if replay is None:
        digest = hash(key)
        remember(_seen, digest, _seen.get(digest, 0) + 1, 16 * _MOST_KEPT)
        if _seen.get(digest, 0) < _SIGHTINGS:
            return None
        _seen.pop(digest, None)
        try:
            replay = _Replay(steps, list(numbers), ys, seeds, groups)
        except NeedsMore:
            replay = _declined
        remember(replays, key, replay, _MOST_KEPT)
    return replay(list(numbers))
