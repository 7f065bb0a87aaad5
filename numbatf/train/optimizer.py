"""The base of all optimizers."""

from collections.abc import Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.autodiff.backprop import gradients
from numbatf.graph.graph import get_default_graph
from numbatf.graph.scopes import GraphKeys
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.variables import Variable
from numbatf.runtime.fetches import flatten


class Optimizer:
    """Turns a loss into an op that takes one step down its gradient.

    A subclass gives `_apply_dense`, and may give `_create_slots`, `_prepare` and `_finish`.
    """

    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("Must specify the optimizer name")
        self._use_locking, self._name = use_locking, name
        self._slots: dict[str, dict[Variable, Variable]] = {}
        self._non_slot_dict: dict[tuple[str, Any], Variable] = {}

    def get_name(self) -> str:
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Iterable[Any] | None = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Operation:
        """`compute_gradients` and then `apply_gradients`."""
        pairs = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        if all(gradient is None for gradient, _ in pairs):
            raise ValueError(
                f"No gradients provided for any variable: the loss {loss} depends on none of "
                f"{[variable.name for _, variable in pairs]}, or only through ops that have no "
                "gradient, such as argmax, comparisons and casts to integers."
            )
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Iterable[Any] | None = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Any]]:
        """(gradient, variable) for `var_list`, or else for every trainable variable.

        A run reads every variable before it updates any, so gating changes nothing.
        """
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(
                f"gate_gradients must be GATE_NONE, GATE_OP or GATE_GRAPH, not {gate_gradients}"
            )
        loss = ops.convert_to_tensor(loss() if callable(loss) else loss)
        if not loss.dtype.is_floating:
            raise ValueError(f"Invalid type {loss.dtype!r} for {loss.name}: a loss must be a float")
        trainable = loss.graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)
        variables = (
            trainable
            if var_list is None
            else flatten(
                var_list
                if ops.is_tensor(var_list) or isinstance(var_list, dict)
                else list(var_list)
            )
        )
        if not variables:
            raise ValueError("No variables to optimize.")
        return list(zip(gradients(loss, variables, grad_loss), variables, strict=True))

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, Any]],
        global_step: Any = None,
        name: str | None = None,
    ) -> Operation:
        """An op that updates each variable with a gradient, then adds 1 to `global_step`."""
        given = list(grads_and_vars)
        if not given:
            raise ValueError("No variables provided.")
        pairs = [(gradient, variable) for gradient, variable in given if gradient is not None]
        if not pairs:
            raise ValueError(
                f"No gradients provided for any variable: {[str(v) for _, v in given]}."
            )
        for _, variable in pairs:
            if not isinstance(variable, Variable):
                raise TypeError(f"Only a tf.Variable can be optimized, not {variable!r}")
        graph = pairs[0][1].graph
        with graph.as_default():
            with ops.control_dependencies(None):
                self._create_slots([variable for _, variable in pairs])
            with ops.name_scope(name, self._name) as scope:
                self._prepare()
                updates = [self._update(gradient, variable) for gradient, variable in pairs]
                done = self._finish(updates, scope if global_step is None else "update")
                if global_step is not None:
                    with ops.control_dependencies([done]):
                        done = ops.assign_add(global_step, 1, name=scope).op
        graph.add_to_collection(GraphKeys.TRAIN_OP, done)
        return done

    def _update(self, gradient: Any, variable: Variable) -> Any:
        with ops.name_scope(f"update_{variable.op.name}"):
            update = self._apply_dense(ops.convert_to_tensor(gradient), variable)
            if variable.constraint is None:
                return update
            with ops.control_dependencies([update]):
                return variable.assign(variable.constraint(variable))  # type: ignore[arg-type]

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The variable in which the optimizer keeps its state `name` for `var`, if it has one."""
        return self._slots.get(name, {}).get(var)

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    def variables(self) -> list[Variable]:
        """The optimizer's own variables in the default graph, sorted by name."""
        slots = [slot for named in self._slots.values() for slot in named.values()]
        own = [v for v in (*self._non_slot_dict.values(), *slots) if v.graph is get_default_graph()]
        return sorted(own, key=lambda variable: variable.name)

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        """Makes the variables that the updates need."""

    def _prepare(self) -> None:
        """Makes the tensors that all the updates share."""

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        """The op that updates one variable."""
        raise NotImplementedError(f"{type(self).__name__} must define _apply_dense")

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        return ops.group(*update_ops, name=name_scope)

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str) -> Variable:
        def zeros() -> Tensor:
            known = var.shape.is_fully_defined()
            return ops.zeros(var.shape if known else ops.shape(var.initialized_value()), var.dtype)

        return self._get_or_make_slot(var, zeros, slot_name, op_name)

    def _get_or_make_slot(self, var: Variable, val: Any, slot_name: str, op_name: str) -> Variable:
        named = self._slots.setdefault(slot_name, {})
        if var not in named:
            with var.graph.name_scope(None):
                known = var.shape.is_fully_defined()
                named[var] = Variable(
                    val, False, validate_shape=known, name=f"{var.op.name}/{op_name}"
                )
        return named[var]

    def _create_non_slot_variable(
        self, initial_value: Any, name: str, colocate_with: Variable
    ) -> Variable:
        key = name, colocate_with.graph
        if key not in self._non_slot_dict:
            self._non_slot_dict[key] = Variable(initial_value, trainable=False, name=name)
        return self._non_slot_dict[key]

    def _get_non_slot_variable(self, name: str, graph: Any = None) -> Any:
        return self._non_slot_dict.get((name, graph))

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _hyperparameters(self, **values: Any) -> list[Tensor]:
        return [
            ops.convert_to_tensor(self._call_if_callable(value), name=key)
            for key, value in values.items()
        ]
