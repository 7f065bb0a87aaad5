"""The model functions of the ready-made estimators: what lies between features and a head."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from numbatf import layers, nn, ops, summary, train
from numbatf.estimator.heads import Head, minimize, own_copy
from numbatf.estimator.specs import EstimatorSpec, ModeKeys
from numbatf.feature_column import input_layer, linear_model
from numbatf.feature_column.base import features_of
from numbatf.graph import nest

_OPTIMIZERS = {
    "Adagrad": "AdagradOptimizer",
    "Adam": "AdamOptimizer",
    "Ftrl": "FtrlOptimizer",
    "RMSProp": "RMSPropOptimizer",
    "SGD": "GradientDescentOptimizer",
}


def optimizer_of(opt: Any, learning_rate: float | None = None) -> Any:
    """An optimizer, from itself, a function that makes one, or a name and the learning rate."""
    if not isinstance(opt, str):
        return own_copy(opt() if callable(opt) else opt)
    if opt not in _OPTIMIZERS:
        raise ValueError(f"Unknown optimizer {opt!r}. Choose from {list(_OPTIMIZERS)}")
    return getattr(train, _OPTIMIZERS[opt])(learning_rate)


class Body(NamedTuple):
    """`logits(features, units, mode)`, its variables' scope, and how they learn."""

    scope: str
    logits: Callable[[Any, int, str], Any]
    optimizer: Any
    rate: float
    """The learning rate of an optimizer that is given by name."""
    partitioner: Any = None

    def new_optimizer(self) -> Any:
        """The optimizer, for the default graph."""
        return optimizer_of(self.optimizer, self.rate)


def linear(columns: Iterable[Any], optimizer: Any, combiner: Any, partitioner: Any = None) -> Body:
    """A weighted sum of the columns."""
    columns = list(columns)

    def logits(features: Any, units: int, mode: str) -> Any:
        return linear_model(features, columns, units, combiner)

    rate = min(0.2, 1 / math.sqrt(len(columns) or 1))
    return Body("linear", logits, optimizer, rate, partitioner)


def network(
    columns: Iterable[Any],
    hidden_units: Sequence[int],
    optimizer: Any,
    activation: Any,
    dropout: float | None,
    batch_norm: bool,
    partitioner: Any,
) -> Body:
    """Dense layers on the columns."""
    columns = list(columns)
    if hidden_units is None:
        raise ValueError("A network needs its hidden_units, which may be an empty list")

    def logits(features: Any, units: int, mode: str) -> Any:
        training = mode == ModeKeys.TRAIN
        with ops.variable_scope("input_from_feature_columns", partitioner=partitioner):
            x = input_layer(features, columns)
        for at, width in enumerate(hidden_units):
            name = f"hiddenlayer_{at}"
            x = layers.dense(x, width, activation, name=name)
            if dropout is not None and training:
                x = nn.dropout(x, rate=dropout)
            if batch_norm:
                name += f"/batchnorm_{at}"
                x = layers.batch_normalization(x, momentum=0.999, training=training, name=name)
            summary.histogram(f"hiddenlayer_{at}/activation", x)
        return layers.dense(x, units, name="logits")

    return Body("dnn", logits, optimizer, 0.05)


def combined(wide: Body | None, deep: Body | None) -> list[Body]:
    """Two bodies that learn together, and so more slowly."""
    if wide is None and deep is None:
        raise ValueError("Give linear_feature_columns, dnn_feature_columns, or both")
    rates = (deep, 0.001), (wide, 0.005)
    return [body._replace(rate=rate) for body, rate in rates if body is not None]


def baseline(optimizer: Any) -> Body:
    """A bias alone, which learns the labels' distribution."""

    def logits(features: Any, units: int, mode: str) -> Any:
        batch = ops.shape(nest.flatten(features)[0])[0]
        bias = ops.get_variable("bias", [units], initializer=ops.zeros_initializer())
        return bias * ops.ones([batch, units])

    return Body("baseline", logits, optimizer, 0.3)


def model_fn(head: Head, bodies: Sequence[Body], is_combined: bool = False) -> Callable[..., Any]:
    """The model whose logits are the sum of the bodies'."""
    # TensorFlow partitions these variables, if only into one part, and makes the slots of a lone
    # body inside its scope. Both show in the slots' names, which checkpoints must agree on.
    has_parts = bodies[0].scope != "baseline"

    def model(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        features, terms = features_of(features) if has_parts else features, []
        shards = max(config.num_ps_replicas if config else 0, 1)
        default = ops.min_max_variable_partitioner(shards, 0, 64 << 20) if has_parts else None
        for body in bodies:
            with ops.variable_scope(body.scope, partitioner=body.partitioner or default):
                terms.append(body.logits(features, head.logits_dimension, mode))

        def step(loss: Any) -> Any:
            parts = [(b.new_optimizer(), ops.trainable_variables(f"{b.scope}/")) for b in bodies]
            if is_combined or not has_parts:
                return minimize(loss, parts)
            with ops.variable_scope(bodies[0].scope, auxiliary_name_scope=False):
                return minimize(loss, parts)

        return head.create_estimator_spec(
            features, mode, ops.add_n(terms), labels, train_op_fn=step
        )

    return model
