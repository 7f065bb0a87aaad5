"""Gradient descent, momentum and Adam."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops import updates
from numbatf.ops.variables import Variable
from numbatf.train.optimizer import Optimizer


def _cast(tensors: Sequence[Any], like: Variable) -> list[Tensor]:
    return [ops.cast(tensor, like.dtype.base_dtype) for tensor in tensors]


class GradientDescentOptimizer(Optimizer):
    """variable -= learning_rate * gradient."""

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _prepare(self) -> None:
        (self._learning_rate_tensor,) = self._hyperparameters(learning_rate=self._learning_rate)

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        (rate,) = _cast([self._learning_rate_tensor], var)
        return updates.gradient_descent(var, rate, grad, use_locking=self._use_locking).op


class MomentumOptimizer(Optimizer):
    """velocity = momentum * velocity + gradient, and variable -= learning_rate * velocity."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum, self._use_nesterov = (
            learning_rate,
            momentum,
            use_nesterov,
        )

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for variable in var_list:
            self._zeros_slot(variable, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor, self._momentum_tensor = self._hyperparameters(
            learning_rate=self._learning_rate, momentum=self._momentum
        )

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        rate, decay = _cast([self._learning_rate_tensor, self._momentum_tensor], var)
        options = {"use_locking": self._use_locking, "use_nesterov": self._use_nesterov}
        return updates.momentum(
            var, self.get_slot(var, "momentum"), rate, grad, decay, **options
        ).op


class AdamOptimizer(Optimizer):
    """Adam (Kingma and Ba, 2014), with epsilon added after the bias correction is folded in."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon

    def _get_beta_accumulators(self) -> tuple[Variable, Variable]:
        graph = get_default_graph()
        return self._get_non_slot_variable("beta1_power", graph), self._get_non_slot_variable(
            "beta2_power", graph
        )

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        self._create_non_slot_variable(self._beta1, "beta1_power", var_list[0])
        self._create_non_slot_variable(self._beta2, "beta2_power", var_list[0])
        for variable in var_list:
            self._zeros_slot(variable, "m", self._name)
            self._zeros_slot(variable, "v", self._name)

    def _prepare(self) -> None:
        self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t = self._hyperparameters(
            learning_rate=self._lr, beta1=self._beta1, beta2=self._beta2, epsilon=self._epsilon
        )

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        scalars = [
            *self._get_beta_accumulators(),
            self._lr_t,
            self._beta1_t,
            self._beta2_t,
            self._epsilon_t,
        ]
        slots = self.get_slot(var, "m"), self.get_slot(var, "v")
        return updates.adam(
            var, *slots, *_cast(scalars, var), grad, use_locking=self._use_locking
        ).op

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        with ops.control_dependencies(update_ops):
            pairs = zip(self._get_beta_accumulators(), (self._beta1_t, self._beta2_t), strict=True)
            powers = [power.assign(power * beta, self._use_locking) for power, beta in pairs]
        return ops.group(*update_ops, *powers, name=name_scope)
