"""The losses as classes, which weigh and reduce what the functions give."""

from typing import Any, Self

import numpy as np

from numbatf import ops
from numbatf.eager.autograph import converted
from numbatf.graph import replicas
from numbatf.graph.defaults import stacks
from numbatf.graph.tensor import Tensor
from numbatf.keras.defaults import floatx
from numbatf.keras.engine import state
from numbatf.keras.fusing import run_marked
from numbatf.keras.losses import functions
from numbatf.keras.losses.weighting import Reduction, compute_weighted_loss, mask_of, squeezed_pair
from numbatf.runtime.modes import executing_eagerly
from numbatf.train.traces import Traces

__all__ = [
    "BinaryCrossentropy",
    "BinaryFocalCrossentropy",
    "CategoricalCrossentropy",
    "CategoricalFocalCrossentropy",
    "CategoricalHinge",
    "CosineSimilarity",
    "Hinge",
    "Huber",
    "KLDivergence",
    "LogCosh",
    "Loss",
    "LossFunctionWrapper",
    "MeanAbsoluteError",
    "MeanAbsolutePercentageError",
    "MeanSquaredError",
    "MeanSquaredLogarithmicError",
    "Poisson",
    "SparseCategoricalCrossentropy",
    "SquaredHinge",
]

_AUTO = Reduction.AUTO
# Programs often make a loss anew for each batch, so all share their eager plans.
_traces = Traces()


def _is_plain(y_true: Any, y_pred: Any) -> bool:
    """Whether the labels can be made a tensor to no effect: only pairs of tensors are squeezed."""
    if not isinstance(y_pred, Tensor) or not isinstance(y_true, Tensor | np.ndarray):
        return False
    if isinstance(y_true, Tensor):
        return True
    own, theirs = y_true.shape, y_pred.sizes or ()
    return len(own) == len(theirs) or 1 not in own[-1:] + theirs[-1:]


class Loss:
    """Called with labels and predictions, it gives a scalar. A subclass defines `call`."""

    def __init__(self, reduction: str | None = _AUTO, name: str | None = None) -> None:
        self.reduction = Reduction.NONE if reduction is None else reduction
        self.name = name
        Reduction.validate(self.reduction)

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        is_mean = self.reduction in (Reduction.AUTO, Reduction.SUM_OVER_BATCH_SIZE)
        if is_mean and replicas.has_peers() and not state.calls.stepping:
            raise ValueError(
                "The replicas' gradients are added up, so outside `fit` a Loss needs the reduction "
                "NONE or SUM. Then divide by the global batch size: tf.nn.compute_average_loss"
            )
        with ops.name_scope((self.name or type(self).__name__).strip("_<>")):
            losses = converted(self.call)(y_true, y_pred)
            mask, own = mask_of(y_pred), mask_of(losses)
            if own is not None:
                mask = own if mask is None else mask & own
            return compute_weighted_loss(losses, sample_weight, self.reduction, mask)

    def call(self, y_true: Any, y_pred: Any) -> Any:
        """The loss of each example."""
        raise NotImplementedError(f"{type(self).__name__} must define call(y_true, y_pred)")

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `from_config` makes an equal loss."""
        return {"reduction": self.reduction, "name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The loss that `get_config` described."""
        return cls(**config)


class LossFunctionWrapper(Loss):
    """The loss `fn(y_true, y_pred, **kwargs)`."""

    def __init__(
        self, fn: Any, reduction: str | None = _AUTO, name: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(reduction, name)
        self.fn, self._fn_kwargs = fn, kwargs

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        settings = self._fn_kwargs.values()
        if not (
            executing_eagerly()
            and not stacks.tapes  # which make one plan of the whole gradient from single ops
            and type(self).__module__ == __name__
            and getattr(self.fn, "__module__", None) == functions.__name__
            and all(isinstance(x, int | float | None) for x in settings)
            and _is_plain(y_true, y_pred)
        ):
            return super().__call__(y_true, y_pred, sample_weight)
        batch = [
            x if x is None else ops.convert_to_tensor(x) for x in (y_true, y_pred, sample_weight)
        ]
        key = self.fn, self.reduction, floatx(), *self._fn_kwargs.items()
        return run_marked(_traces, key, super().__call__, batch)

    def call(self, y_true: Any, y_pred: Any) -> Any:
        if ops.is_tensor(y_true) and ops.is_tensor(y_pred):
            y_true, y_pred = squeezed_pair(y_true, y_pred)
        return converted(self.fn)(y_true, y_pred, **self._fn_kwargs)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self._fn_kwargs}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        # A .keras file names the function even of a class that has its own.
        return cls(**{key: item for key, item in config.items() if key != "fn"})


class MeanSquaredError(LossFunctionWrapper):
    """`mean_squared_error`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "mean_squared_error") -> None:
        super().__init__(functions.mean_squared_error, reduction, name)


class MeanAbsoluteError(LossFunctionWrapper):
    """`mean_absolute_error`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "mean_absolute_error") -> None:
        super().__init__(functions.mean_absolute_error, reduction, name)


class MeanAbsolutePercentageError(LossFunctionWrapper):
    """`mean_absolute_percentage_error`, weighted and reduced."""

    def __init__(
        self, reduction: str = _AUTO, name: str = "mean_absolute_percentage_error"
    ) -> None:
        super().__init__(functions.mean_absolute_percentage_error, reduction, name)


class MeanSquaredLogarithmicError(LossFunctionWrapper):
    """`mean_squared_logarithmic_error`, weighted and reduced."""

    def __init__(
        self, reduction: str = _AUTO, name: str = "mean_squared_logarithmic_error"
    ) -> None:
        super().__init__(functions.mean_squared_logarithmic_error, reduction, name)


class Huber(LossFunctionWrapper):
    """`huber`, weighted and reduced."""

    def __init__(self, delta: Any = 1.0, reduction: str = _AUTO, name: str = "huber_loss") -> None:
        super().__init__(functions.huber, reduction, name, delta=delta)


class LogCosh(LossFunctionWrapper):
    """`log_cosh`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "log_cosh") -> None:
        super().__init__(functions.log_cosh, reduction, name)


class Hinge(LossFunctionWrapper):
    """`hinge`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "hinge") -> None:
        super().__init__(functions.hinge, reduction, name)


class SquaredHinge(LossFunctionWrapper):
    """`squared_hinge`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "squared_hinge") -> None:
        super().__init__(functions.squared_hinge, reduction, name)


class CategoricalHinge(LossFunctionWrapper):
    """`categorical_hinge`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "categorical_hinge") -> None:
        super().__init__(functions.categorical_hinge, reduction, name)


class KLDivergence(LossFunctionWrapper):
    """`kl_divergence`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "kl_divergence") -> None:
        super().__init__(functions.kl_divergence, reduction, name)


class Poisson(LossFunctionWrapper):
    """`poisson`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "poisson") -> None:
        super().__init__(functions.poisson, reduction, name)


class CosineSimilarity(LossFunctionWrapper):
    """`cosine_similarity`, weighted and reduced."""

    def __init__(
        self, axis: int = -1, reduction: str = _AUTO, name: str = "cosine_similarity"
    ) -> None:
        super().__init__(functions.cosine_similarity, reduction, name, axis=axis)


class BinaryCrossentropy(LossFunctionWrapper):
    """`binary_crossentropy`, weighted and reduced."""

    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: Any = 0.0,
        axis: int = -1,
        reduction: str = _AUTO,
        name: str = "binary_crossentropy",
    ) -> None:
        super().__init__(
            functions.binary_crossentropy,
            reduction,
            name,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class BinaryFocalCrossentropy(LossFunctionWrapper):
    """`binary_focal_crossentropy`, weighted and reduced."""

    def __init__(
        self,
        apply_class_balancing: bool = False,
        alpha: Any = 0.25,
        gamma: Any = 2.0,
        from_logits: bool = False,
        label_smoothing: Any = 0.0,
        axis: int = -1,
        reduction: str = _AUTO,
        name: str = "binary_focal_crossentropy",
    ) -> None:
        super().__init__(
            functions.binary_focal_crossentropy,
            reduction,
            name,
            apply_class_balancing=apply_class_balancing,
            alpha=alpha,
            gamma=gamma,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class CategoricalCrossentropy(LossFunctionWrapper):
    """`categorical_crossentropy`, weighted and reduced."""

    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: Any = 0.0,
        axis: int = -1,
        reduction: str = _AUTO,
        name: str = "categorical_crossentropy",
    ) -> None:
        super().__init__(
            functions.categorical_crossentropy,
            reduction,
            name,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class CategoricalFocalCrossentropy(LossFunctionWrapper):
    """`categorical_focal_crossentropy`, weighted and reduced."""

    def __init__(
        self,
        alpha: Any = 0.25,
        gamma: Any = 2.0,
        from_logits: bool = False,
        label_smoothing: Any = 0.0,
        axis: int = -1,
        reduction: str = _AUTO,
        name: str = "categorical_focal_crossentropy",
    ) -> None:
        super().__init__(
            functions.categorical_focal_crossentropy,
            reduction,
            name,
            alpha=alpha,
            gamma=gamma,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class SparseCategoricalCrossentropy(LossFunctionWrapper):
    """`sparse_categorical_crossentropy`, weighted and reduced."""

    def __init__(
        self,
        from_logits: bool = False,
        ignore_class: int | None = None,
        reduction: str = _AUTO,
        name: str = "sparse_categorical_crossentropy",
    ) -> None:
        super().__init__(
            functions.sparse_categorical_crossentropy,
            reduction,
            name,
            from_logits=from_logits,
            ignore_class=ignore_class,
        )
