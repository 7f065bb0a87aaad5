"""Minimizing a loss with SciPy, as programs do that want L-BFGS or constraints."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.autodiff.backprop import gradients
from numbatf.graph import defaults
from numbatf.graph.tensor import Tensor
from numbatf.ops.variables import Variable

__all__ = ["ScipyOptimizerInterface"]


class ScipyOptimizerInterface:
    """Runs `scipy.optimize.minimize` over the variables, with `optimizer_kwargs` as its arguments.

    The scalars in `equalities` are held at zero, and those in `inequalities` at or above it.
    `var_to_bounds` gives a variable (lowest, highest) values. The default method is L-BFGS-B.
    """

    def __init__(
        self,
        loss: Tensor,
        var_list: Sequence[Variable] | None = None,
        equalities: Sequence[Tensor] | None = None,
        inequalities: Sequence[Tensor] | None = None,
        var_to_bounds: Mapping[Variable, tuple[Any, Any]] | None = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self._vars = ops.trainable_variables() if var_list is None else list(var_list)
        if not self._vars:
            raise ValueError("No variables to optimize.")
        self.optimizer_kwargs, self._bounds = optimizer_kwargs, var_to_bounds
        self._shapes = [variable.shape.as_list() for variable in self._vars]
        self._loss = self._with_gradient(loss)
        self._constraints = [("eq", self._with_gradient(x)) for x in equalities or ()]
        self._constraints += [("ineq", self._with_gradient(x)) for x in inequalities or ()]

    def _with_gradient(self, scalar: Tensor) -> list[Tensor]:
        pairs = zip(gradients(scalar, self._vars), self._vars, strict=True)
        parts = [ops.zeros_like(variable) if grad is None else grad for grad, variable in pairs]
        return [scalar, ops.concat([ops.reshape(part, [-1]) for part in parts], 0)]

    def _packed(self, arrays: Sequence[Any]) -> np.ndarray:
        pairs = zip(arrays, self._shapes, strict=True)
        return np.concatenate([np.broadcast_to(*pair).ravel() for pair in pairs], dtype=np.float64)

    def _unpacked(self, vector: np.ndarray) -> dict[Variable, np.ndarray]:
        parts = np.split(vector, np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes]))
        return dict(zip(self._vars, map(np.reshape, parts, self._shapes), strict=False))

    def minimize(
        self,
        session: Any = None,
        feed_dict: Mapping[Any, Any] | None = None,
        fetches: Sequence[Any] | None = None,
        step_callback: Callable[..., Any] | None = None,
        loss_callback: Callable[..., Any] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """Runs to the end, and leaves the best values in the variables.

        `loss_callback` gets `fetches` whenever the loss is computed. `step_callback` gets all the
        variables as one vector after each step.
        """
        from scipy import optimize

        session = defaults.session_for(self._vars[0].graph, session, "minimize")
        options = {"method": "L-BFGS-B", **self.optimizer_kwargs}
        for reserved in {"jac", "callback", "constraints", "bounds"} & options.keys():
            raise ValueError(f"'{reserved}' cannot be passed on to SciPy: it is set from the graph")

        def run(tensors: Any, vector: np.ndarray) -> Any:
            return session.run(tensors, {**self._unpacked(vector), **(feed_dict or {})})

        def loss(vector: np.ndarray) -> tuple[Any, np.ndarray]:
            value, slope, *extras = run([*self._loss, *(fetches or ())], vector)
            if loss_callback is not None:
                loss_callback(*extras)
            return value.astype(np.float64), slope.astype(np.float64)

        def function(tensor: Tensor) -> Callable[[np.ndarray], np.ndarray]:
            return lambda vector: run(tensor, vector).astype(np.float64)

        options["constraints"] = [
            {"type": kind, "fun": function(value), "jac": function(slope)}
            for kind, (value, slope) in self._constraints
        ]
        if self._bounds is not None:
            limits = [self._bounds.get(variable, (-np.inf, np.inf)) for variable in self._vars]
            options["bounds"] = optimize.Bounds(*map(self._packed, zip(*limits, strict=True)))
        start = self._packed(session.run(self._vars))
        best = optimize.minimize(loss, start, jac=True, callback=step_callback, **options).x
        values = {v.initializer.inputs[1]: value for v, value in self._unpacked(best).items()}
        session.run([variable.initializer for variable in self._vars], values, **run_kwargs)
