"""Exponential moving averages of variables and tensors."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, replicas
from numbatf.graph.scopes import GraphKeys
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.variables import Variable
from numbatf.train import slots

__all__ = ["ExponentialMovingAverage"]


def assign_moving_average(
    variable: Any, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Tensor:
    """An op that moves `variable` towards `value`, by the fraction 1 - decay of the way.

    With `zero_debias`, the average starts from zero in a variable of its own, and `variable` gets
    it scaled up to make good what that start takes away, as Adam does.
    """
    with ops.name_scope(name, "AssignMovingAvg", [variable, value, decay]) as scope:
        rate = ops.cast(ops.convert_to_tensor(1.0 - decay, name="decay"), variable.dtype.base_dtype)
        if not zero_debias and replicas.has_peers():
            return variable.assign_sub((variable - value) * rate, name=scope)
        if not zero_debias:
            return ops.assign_sub(variable, (variable - value) * rate, name=scope)
        with ops.variable_scope(variable.op.name):
            biased = _counter("biased", variable.shape, rate.dtype)
            steps = _counter("local_step", (), rate.dtype)
        average = ops.assign_sub(biased, (biased - value) * rate)
        weight = 1 - ops.pow(1.0 - rate, steps.assign_add(1))
        return ops.assign(variable, average / weight, name=scope)


def _counter(name: str, shape: Any, dtype: Any) -> Variable:
    """A variable of zeros. Unless the scope reuses, it is new, with a suffix if it needs one."""
    scope = ops.get_variable_scope()
    taken = () if scope.reuse else {variable.op.name for variable in scope.global_variables()}
    names = itertools.chain([name], (f"{name}_{count}" for count in itertools.count(1)))
    name = next(name for name in names if f"{scope.name}/{name}" not in taken)
    return ops.get_variable(name, shape, dtype, ops.zeros_initializer(), trainable=False)


def weighted_moving_average(
    value: Any,
    decay: Any,
    weight: Any,
    truediv: bool = True,
    collections: Sequence[str] | None = None,
    name: str | None = None,
) -> Tensor:
    """The moving average of value * weight over that of weight. Evaluating it updates both."""
    with ops.variable_scope(name, "WeightedMovingAvg", [value, weight, decay]) as scope:

        def average(label: str, x: Tensor) -> Tensor:
            zeros = ops.zeros_initializer()
            kept = ops.get_variable(label, x.shape, x.dtype, zeros, None, False, collections)
            return assign_moving_average(kept, x, decay, zero_debias=False)

        above, below = average("value_x_weight", value * weight), average("weight", weight)
        return (ops.truediv if truediv else ops.div)(above, below, name=scope.name)


class ExponentialMovingAverage:
    """Keeps a shadow of each of some variables or tensors, which trails its value.

    With `num_updates`, the decay is at most (1 + num_updates) / (10 + num_updates).
    """

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self._decay, self._num_updates = decay, num_updates
        self._zero_debias, self._name = zero_debias, name
        self._averages: dict[Any, Variable] = {}

    @property
    def name(self) -> str:
        return self._name

    def apply(self, var_list: Iterable[Any] | None = None) -> Operation:
        """An op that updates the shadows of `var_list`, or else of the trainable variables.

        A variable's shadow starts at its value. A tensor's starts at zero, and may be debiased.
        """
        sources = ops.trainable_variables() if var_list is None else list(var_list)
        debiased = set()
        for source in sources:
            if not source.dtype.is_floating:
                raise TypeError(f"Only floats can be averaged, not {source!r}")
            if source.graph.is_eager and not isinstance(source, Variable):
                raise TypeError("With eager execution, only variables can be averaged")
            if source in self._averages:
                continue
            with ops.init_scope():
                if isinstance(source, Variable):
                    shadow = slots.create_slot(source, source.initialized_value(), self.name)
                    ops.add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, source)
                else:
                    shadow = slots.create_zeros_slot(source, self.name)
                    debiased |= {shadow} if self._zero_debias else set()
            self._averages[source] = shadow
        with ops.name_scope(self.name) as scope:
            decay = ops.convert_to_tensor(self._decay, name="decay")
            if self._num_updates is not None:
                count = ops.cast(self._num_updates, dtypes.float32, name="num_updates")
                decay = ops.minimum(decay, (1.0 + count) / (10.0 + count))
            pairs = [(self._averages[source], source) for source in sources]
            updates = [
                assign_moving_average(shadow, source, decay, shadow in debiased)
                for shadow, source in pairs
            ]
            return ops.group(*updates, name=scope)

    def average(self, var: Any) -> Variable | None:
        """The shadow of `var`, if it has one."""
        return self._averages.get(var)

    def average_name(self, var: Any) -> str:
        """The name that the shadow of `var` has, or would get."""
        if var in self._averages:
            return slots.bare_name(self._averages[var])
        return var.graph.unique_name(f"{slots.bare_name(var)}/{self.name}", False)

    def variables_to_restore(
        self, moving_avg_variables: Iterable[Variable] | None = None
    ) -> dict[str, Variable]:
        """For a Saver that loads each averaged variable from its shadow, and the rest as usual."""
        if moving_avg_variables is None:
            moving_avg_variables = ops.trainable_variables() + ops.moving_average_variables()
        averaged = dict.fromkeys(moving_avg_variables)
        names = {self.average_name(variable): variable for variable in averaged}
        for variable in ops.global_variables():
            if variable not in averaged:
                names.setdefault(variable.op.name, variable)
        return names
