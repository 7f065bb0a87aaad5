"""GradientTape."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numbatf import ops
from numbatf.autodiff import backprop
from numbatf.autodiff.backprop import UnconnectedGradients
from numbatf.eager.replays import replayed
from numbatf.graph import defaults, nest, sizes
from numbatf.graph.concrete import EAGER
from numbatf.graph.graph import Graph, get_default_graph
from numbatf.graph.ordering import storage_of
from numbatf.graph.tensor import Tensor, TensorLike
from numbatf.ops.variables import Variable

_MOST_UNROLLED = 8  # rows of a jacobian. Without a loop, they fuse and share their work


def _variable_behind(tensor: Tensor) -> Any:
    """The variable that a symbolic tensor refers to, or is the standing value of, or else None."""
    op = tensor.op
    while op.type == "_Capture" and not op.inputs[0].graph.is_eager:
        op = op.inputs[0].op
    if "_alias" in op.attrs and not op.graph.orders_effects:
        op = op.inputs[0].op
    elif tensor.dtype._is_ref_dtype:
        op = storage_of(tensor)
    return getattr(op, "variable", None)


class GradientTape:
    """Records the ops that are run inside it on watched tensors, to differentiate them.

    Trainable variables are watched without asking. Unless `persistent`, it gives one gradient.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent, self._watches_variables = persistent, watch_accessed_variables
        self.graph: Graph = get_default_graph()
        self._is_spent = False
        self._clear()

    def _clear(self) -> None:
        self._steps: list[Any] = []
        self._followed: set[Tensor] = set()
        self._readings: dict[Any, list[Tensor]] = {}  # of each watched variable

    def __enter__(self) -> GradientTape:
        if self in defaults.stacks.tapes:
            raise ValueError("Tape is still recording. It cannot be entered again from inside.")
        self.graph = get_default_graph()
        defaults.stacks.tapes.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        defaults.pop(defaults.stacks.tapes, self)

    def record(self, op: Any) -> None:
        """Called for each op that is run, or built, while the tape is open."""
        if self.graph is not EAGER:
            for x in op.inputs:
                if x not in self._followed and (variable := _variable_behind(x)) is not None:
                    self._follow(variable, x)
        if not self._followed.isdisjoint(op.inputs):
            self._steps.append(op)
            self._followed.update(op.outputs)

    def note_reading(self, variable: Any, reading: Tensor) -> None:
        """Called for each eager read of a variable."""
        if self.graph is EAGER:
            self._follow(variable, reading)

    def _follow(self, variable: Any, tensor: Tensor) -> None:
        if variable in self._readings or (self._watches_variables and variable.trainable):
            self._readings.setdefault(variable, []).append(tensor)
            self._followed.add(tensor)

    @property
    def last_step(self) -> Any:
        return self._steps[-1]

    def follows(self, tensors: Sequence[Tensor]) -> bool:
        return not self._followed.isdisjoint(tensors)

    def watch(self, tensor: Any) -> None:
        """Follows a tensor or a variable, or each of those in a nest."""
        for item in nest.flatten(tensor, expand_composites=True):
            if isinstance(item, Variable):
                self._readings.setdefault(item, [])
            elif isinstance(item, Tensor):
                self._followed.add(self._own(item))
            else:
                raise ValueError(
                    f"Passed in object {item!r:.100} of type {type(item).__name__!r}, expected "
                    "tf.Tensor or tf.Variable. Convert it with tf.convert_to_tensor, and use that."
                )

    def _own(self, tensor: Tensor) -> Tensor:
        return tensor if self.graph is EAGER else self.graph.own(tensor)

    def watched_variables(self) -> tuple[Any, ...]:
        """The variables that it follows, in the order in which they were first used."""
        return tuple(self._readings)

    @contextmanager
    def stop_recording(self) -> Iterator[None]:
        """Ops inside are left off the tape."""
        tapes = defaults.stacks.tapes
        if self not in tapes:
            raise RuntimeError("Trying to stop recording a tape which is not recording.")
        defaults.pop(tapes, self)
        try:
            yield
        finally:
            tapes.append(self)

    def reset(self) -> None:
        """Forgets all that it has recorded and watched."""
        self._is_spent = False
        self._clear()

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of `target` for each of `sources`, in their structure.

        It is None for a source that the target does not depend on, or that was not watched.
        """
        with self._using():
            flat = _flattened(sources)
            targets = _flattened(target)
            weights = (
                [None] * len(targets)
                if output_gradients is None
                else nest.flatten(output_gradients)
            )
            if any(map(_is_composite, [*flat, *targets])):
                ys, dys, xs = (list(map(_values_of, own)) for own in (targets, weights, flat))
                found = self._gradients(ys, dys, xs, unconnected_gradients)
                found = list(map(_shaped_like, flat, found))
            else:
                found = self._gradients(targets, weights, flat, unconnected_gradients)
        if type(sources) is list and flat is sources:
            return found
        return nest.pack_sequence_as(sources, found)

    @contextmanager
    def _using(self) -> Iterator[None]:
        if self._is_spent:
            raise RuntimeError(
                "A non-persistent GradientTape can only be used to compute one set of gradients "
                "(or jacobians). Make it with persistent=True."
            )
        if not self._persistent:
            self.__exit__()
        yield
        if not self._persistent:
            self._is_spent, self._steps, self._followed = True, [], set()
            self._readings = {variable: [] for variable in self._readings}

    def _gradients(
        self, targets: Sequence[Any], weights: Sequence[Any], sources: Sequence[Any], otherwise: Any
    ) -> list[Any]:
        ys, seeds = [], []
        for y, weight in zip(targets, weights, strict=True):
            if y is None:
                raise TypeError("The target of a gradient cannot be None. Does the loss return?")
            tensor = self._own(ops.convert_to_tensor(y))
            if isinstance(y, Variable):
                self._follow(y, tensor)
            if tensor in self._followed and backprop.carries_gradient(tensor):
                ys.append(tensor)
                seeds.append(
                    weight if weight is None else ops.convert_to_tensor(weight, tensor.dtype)
                )
        groups = [self._tensors_for(source) for source in sources]
        found, steps = None, list(self._steps)
        if self.graph is EAGER and get_default_graph() is EAGER:
            steps, groups = _leading_to(ys, steps, groups)
            if not defaults.stacks.tapes:
                found = replayed(steps, ys, seeds, groups)
        if found is None:
            seeds = [
                ops.ones_like(y) if dy is None else dy for y, dy in zip(ys, seeds, strict=True)
            ]
            with ops.name_scope("gradient_tape"):
                found = backprop.by_group(ys, seeds, groups, steps)
        if (
            otherwise is UnconnectedGradients.NONE
            or UnconnectedGradients(otherwise).value == "none"
        ):
            return found
        return [
            ops.zeros_like(x) if dx is None else dx for x, dx in zip(sources, found, strict=True)
        ]

    def _tensors_for(self, source: Any) -> list[Tensor]:
        if isinstance(source, Variable):
            return self._readings.get(source, [])
        if not isinstance(source, Tensor):
            raise TypeError(
                f"The source of a gradient must be a tensor or a variable, not {source!r:.100}"
            )
        source = self._own(source)
        return [source] if source in self._followed else []

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """For each source, each target element's gradient: the target's axes, then the source's."""
        flat, target = nest.flatten(sources), ops.convert_to_tensor(target)
        shape = ops.shape(target)
        with self._using():
            rows = self._rows(target, 0, flat, unconnected_gradients)
        results = [
            None if row is None else _shaped(row, [shape, ops.shape(x)], target.shape + x.shape)
            for row, x in zip(rows, flat, strict=True)
        ]
        return nest.pack_sequence_as(sources, results)

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The jacobian of each row of `target` for the same row of `source`, its only input."""
        target = ops.convert_to_tensor(target)
        own = [
            sizes.with_rank_at_least(x.shape.sizes, 2, "batch_jacobian: each argument")
            for x in (target, source)
        ]
        if own[0] and own[1]:
            sizes.merge_size(own[0][0], own[1][0], "batch_jacobian: the first dimensions")
        shape = ops.shape(target)
        with self._using():
            (rows,) = self._rows(target, 1, [source], unconnected_gradients)
        if rows is None:
            return ops.zeros(ops.concat([shape, ops.shape(source)[1:]], 0), target.dtype)
        rows = ops.transpose(ops.reshape(rows, [ops.shape(rows)[0], shape[0], -1]), [1, 0, 2])
        return _shaped(rows, [shape, ops.shape(source)[1:]], target.shape + source.shape[1:])

    def _rows(self, target: Tensor, axis: int, sources: Sequence[Any], otherwise: Any) -> list[Any]:
        """For each source, the stacked gradients of each element of the axes from `axis` on."""
        shape, known = ops.shape(target)[axis:], target.shape[axis:].num_elements()
        count, connected = known or ops.reduce_prod(shape), list[bool]()

        def row(at: Any) -> list[Tensor]:
            seed = ops.reshape(ops.one_hot(at, count, dtype=target.dtype), shape)
            seed = ops.broadcast_to(seed, ops.shape(target))
            found = self._gradients([target], [seed], sources, otherwise)
            connected[:] = [dx is not None for dx in found]
            return [
                ops.zeros_like(x) if dx is None else ops.convert_to_tensor(dx)
                for x, dx in zip(sources, found, strict=True)
            ]

        if known and known <= _MOST_UNROLLED:
            rows = [ops.stack(own) for own in zip(*map(row, range(known)), strict=True)]
        else:
            rows = ops.map_fn(row, ops.range(count), [x.dtype.base_dtype for x in sources])
        return [
            x if flag else None
            for x, flag in zip(rows, connected or [True] * len(rows), strict=True)
        ]


def _leading_to(
    ys: Sequence[Tensor], steps: Sequence[Any], groups: Sequence[Sequence[Tensor]]
) -> tuple[list[Any], list[list[Tensor]]]:
    """Only the steps and sources that `ys` come from, so that the rest cannot spoil a replay."""
    needed, path = set(ys), []
    for step in reversed(steps):
        if not needed.isdisjoint(step.outputs):
            path.append(step)
            needed.update(step.inputs)
    return path[::-1], [list(filter(needed.__contains__, group)) for group in groups]


def _flattened(structure: Any) -> list[Any]:
    if isinstance(structure, TensorLike):
        return [structure]
    is_flat = type(structure) is list and all(isinstance(x, TensorLike) for x in structure)
    return structure if is_flat else nest.flatten(structure)


def _is_composite(x: Any) -> bool:
    """Whether it is a sparse or a ragged tensor, of which only the values have a gradient."""
    return not isinstance(x, TensorLike) and hasattr(x, "with_values")


def _values_of(x: Any) -> Any:
    return _values_of(x.values) if _is_composite(x) else x


def _shaped_like(x: Any, values: Any) -> Any:
    is_plain = values is None or not _is_composite(x)
    return values if is_plain else x.with_values(_shaped_like(x.values, values))


def _shaped(x: Tensor, parts: list[Tensor], static: Any) -> Tensor:
    x = ops.reshape(x, ops.concat(parts, 0))
    x.set_shape(static)
    return x
