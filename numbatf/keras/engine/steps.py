"""A model's `train_step`, `test_step` or `predict_step`, as a function of NumPy batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.compiler.prune import prune
from numbatf.eager import function, functions_run_eagerly
from numbatf.graph import nest
from numbatf.graph.concrete import EagerTensor
from numbatf.graph.graph import get_default_graph
from numbatf.graph.specs import TensorSpec
from numbatf.graph.tensor import Tensor
from numbatf.keras.engine import state, symbols
from numbatf.keras.engine.feeding import leaves_of, specs_of, unpack_x_y_sample_weight

ClassWeights = tuple[float, ...] | None


class Runner:
    """`run` takes a batch's leaves and gives a result's, which `unpack` puts in their nest."""

    run: Callable[[list[Any]], list[Any]]
    structure: Any = None

    def unpack(self, leaves: list[Any]) -> Any:
        return filled(self.structure, leaves)

    def logs(self, leaves: list[Any]) -> dict[str, Any]:
        """The result of a training or a test step, with Python's numbers for scalars."""
        values = [x.item() if isinstance(x, np.ndarray) and not x.ndim else x for x in leaves]
        return self.unpack(values) or {}


def filled(structure: Any, leaves: list[Any]) -> Any:
    """`structure` with these in place of its leaves. None stays None."""
    remaining = iter(leaves)
    return nest.map_structure(lambda x: None if x is None else next(remaining), structure)


class _Planned(Runner):
    """One plan, which takes the arrays as they are."""

    def __init__(self, step: Callable[[Any], Any], specs: Any) -> None:
        concrete = function(step).get_concrete_function(specs)
        self.run, self.structure = concrete.run, concrete.structured_outputs


class _Called(Runner):
    """Calls the step on tensors: eagerly, or where some are sparse or ragged, as a tf.function."""

    def __init__(self, step: Callable[[Any], Any], specs: Any) -> None:
        self._step, self._specs = step, specs

    def run(self, leaves: list[Any]) -> list[Any]:
        tensors = [ops.constant(x) if isinstance(x, np.ndarray) else x for x in leaves]
        self.structure = self._step(filled(self._specs, tensors))
        return [x.array if isinstance(x, EagerTensor) else x for x in leaves_of(self.structure)]


class _InSession(Runner):
    """Graph mode. One run makes the step's writes, and a second then reads the metrics."""

    def __init__(self, step: Callable[[Any], Any], specs: Any) -> None:
        self._feeds = [
            symbols.placeholder(x.shape, x.dtype, "batch", "Sparse" in type(x).__name__, False)
            for x in leaves_of(specs)
        ]
        graph = get_default_graph()
        known = graph.version
        self.structure = step(filled(specs, self._feeds))
        added = graph.get_operations()[known:]
        made = [op.variable for op in added if hasattr(op, "variable")]
        for variable in made:
            state.track_variable(variable)
        starts = {variable.initializer for variable in made}
        results = leaves_of(self.structure)
        self._is_fed = [any(op.type == "Placeholder" for op in prune([y]).ops) for y in results]
        self._first = [y for y, is_fed in zip(results, self._is_fed, strict=True) if is_fed]
        self._first.append(ops.group(*(op for op in added if op.writes and op not in starts)))
        self._second = [y for y, is_fed in zip(results, self._is_fed, strict=True) if not is_fed]

    def run(self, leaves: list[Any]) -> list[Any]:
        session = state.get_session(self._first)
        first = iter(session.run(self._first, dict(zip(self._feeds, leaves, strict=True))))
        second = iter(session.run(self._second) if self._second else ())
        return [np.asarray(next(first if is_fed else second)) for is_fed in self._is_fed]


class _Relaxing(Runner):
    """For batches of any shape. A size that has changed once is traced as unknown from then on."""

    def __init__(self, make: Callable[[Any], Runner], specs: Any) -> None:
        self._make, self._specs = make, specs_of(specs, exact=True)
        self._seen: dict[Any, Runner] = {}

    def run(self, leaves: list[Any]) -> list[Any]:
        key = tuple([(x.shape, x.dtype) for x in leaves])
        runner = self._seen.get(key) or self._seen.setdefault(key, self._for(leaves))
        results = runner.run(leaves)
        self.structure = runner.structure
        return results

    def _for(self, leaves: list[Any]) -> Runner:
        known = leaves_of(self._specs)
        if len(known) != len(leaves):
            raise ValueError(f"A batch has {len(leaves)} arrays, but the first had {len(known)}")
        wider = [
            TensorSpec(old.shape.most_specific_compatible_shape(new.shape), new.dtype)
            if old.shape.ndims == new.shape.ndims
            else new
            for old, new in zip(known, specs_of(leaves, exact=True), strict=True)
        ]
        self._specs = filled(self._specs, wider)
        return self._make(self._specs)


class Step:
    """One kind of step of one model: "train", "test" or "predict". It keeps what it has traced."""

    def __init__(self, model: Any, kind: str) -> None:
        self._model, self.kind = model, kind
        self._runners: dict[Any, Runner] = {}

    def __call__(self, iterator: Iterator[Any]) -> Any:
        """Takes a step on the iterator's next batch."""
        return self._step(next(iterator), None)

    def runner(
        self, specs: Any, varies: bool = False, class_weights: ClassWeights = None
    ) -> Runner:
        """What runs batches like `specs`. If their shape `varies`, that may be a batch."""

        def step(data: Any) -> Any:
            return self._step(data, class_weights)

        leaves = leaves_of(specs)
        dense = all(isinstance(leaf, TensorSpec | np.ndarray) for leaf in leaves)
        if not state.in_graph_mode() and (self._model.run_eagerly or functions_run_eagerly()):
            return _Called(step, specs)
        form = repr(nest.map_structure(lambda x: x is None, specs))
        key = form, tuple(leaves) if dense and not varies else None, varies, class_weights
        if key not in self._runners:
            runner: Runner
            if varies and dense:
                runner = _Relaxing(lambda wider: self.runner(wider, False, class_weights), specs)
            elif state.in_graph_mode():
                runner = _InSession(step, specs)
            elif dense:
                runner = _Planned(step, specs)
            else:
                runner = _Called(function(step, reduce_retracing=True), specs)
            self._runners[key] = runner
        return self._runners[key]

    def _step(self, data: Any, class_weights: ClassWeights) -> Any:
        model = self._model
        if class_weights is not None:
            data = _weighted_by_class(data, class_weights)
        frozen = model._compiled_trainable_state if self.kind == "train" else []
        phase = int(self.kind == "train") if state.in_graph_mode() else state.calls.phase
        with state.setting(stepping=True, layers=[], phase=phase), _trainable_as(frozen):
            results = model._run_step(self.kind, data)
        if self.kind != "predict" and not isinstance(results, dict):
            raise TypeError(f"{self.kind}_step must return a dict of metrics, not {results!r}")
        plain = type(None), Tensor
        return nest.map_structure(
            lambda x: (
                x if isinstance(x, plain) or hasattr(x, "_components") else ops.convert_to_tensor(x)
            ),
            results,
        )


@contextmanager
def _trainable_as(flags: list[tuple[Any, bool]]) -> Iterator[None]:
    """Training changes the layers that were trainable when the model was compiled."""
    before = [(layer, layer._trainable) for layer, _ in flags]
    for layer, flag in flags:
        vars(layer)["_trainable"] = flag
    try:
        yield
    finally:
        for layer, flag in before:
            vars(layer)["_trainable"] = flag


def class_weights_of(class_weight: Any) -> ClassWeights:
    """The weight of each class in order, from a dict by class."""
    if class_weight is None or not len(class_weight):
        return None
    given = class_weight if isinstance(class_weight, dict) else dict(enumerate(class_weight))
    if set(given) != set(range(len(given))):
        raise ValueError(
            f"class_weight must have a key for each class, from 0 up, but has {list(given)}"
        )
    return tuple(float(given[at]) for at in range(len(given)))


def _weighted_by_class(data: Any, weights: tuple[float, ...]) -> Any:
    x, y, sample_weight = unpack_x_y_sample_weight(data)
    if y is None or len(nest.flatten(y)) > 1:
        raise ValueError("class_weight needs labels, and a model with a single output")
    labels = nest.flatten(y)[0]
    sizes = labels.shape.as_list()
    if len(sizes) > 1 and sizes[-1] != 1:
        classes = ops.argmax(labels, -1)
    else:
        labels = ops.squeeze(labels, [-1]) if len(sizes) > 1 else labels
        classes = ops.cast(ops.round(labels) if labels.dtype.is_floating else labels, "int64")
    found = ops.gather(ops.constant(weights), classes)
    if sample_weight is not None:
        found *= ops.reshape(ops.cast(sample_weight, found.dtype), ops.shape(found))
    return x, y, found
