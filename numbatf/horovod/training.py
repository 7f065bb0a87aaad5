"""Optimizers and tapes whose gradients are averaged over the ranks."""

from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import nest
from numbatf.horovod import basics
from numbatf.horovod.basics import Average, Compression
from numbatf.train.optimizer import Optimizer
from numbatf.train.wrapping import WrappingOptimizer

__all__ = ["DistributedGradientTape", "DistributedOptimizer"]

Combine = Callable[[Sequence[Any]], list[Any]]


def _combining(compression: Any, sparse_as_dense: bool, op: Any, predivide: float) -> Combine:
    if predivide != 1 and op is not Average:
        raise ValueError("gradient_predivide_factor needs op=Average")

    def combine(gradients: Sequence[Any]) -> list[Any]:
        if basics.size() == 1:
            return list(gradients)
        if sparse_as_dense:
            gradients = [x if x is None else ops.convert_to_tensor(x) for x in gradients]
        factors = 1 / predivide, predivide
        return basics.grouped_allreduce(gradients, None, "", "", compression, op, *factors)

    return combine


def _for_pairs(combine: Combine, pairs: Any) -> list[tuple[Any, Any]]:
    pairs = list(pairs)
    return list(zip(combine([x for x, _ in pairs]), [v for _, v in pairs], strict=True))


class _Averaging(WrappingOptimizer):
    def __init__(self, optimizer: Optimizer, name: str | None, combine: Combine) -> None:
        super().__init__(optimizer, name or f"Distributed{type(optimizer).__name__}")
        self._combine = combine

    def compute_gradients(self, *args: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return _for_pairs(self._combine, super().compute_gradients(*args, **kwargs))


def DistributedOptimizer(
    optimizer: Any,
    name: str | None = None,
    use_locking: bool = False,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    sparse_as_dense: bool = False,
    backward_passes_per_step: int = 1,
    op: Any = Average,
    gradient_predivide_factor: float = 1.0,
    average_aggregated_gradients: bool = False,
    num_groups: int = 0,
    groups: Any = None,
) -> Any:
    """An optimizer, of tf.train or of Keras, that averages its gradients over the ranks."""
    if backward_passes_per_step != 1:
        raise NotImplementedError("numbatf does not support backward_passes_per_step above 1")
    combine = _combining(compression, sparse_as_dense, op, gradient_predivide_factor)
    if isinstance(optimizer, Optimizer):
        return _Averaging(optimizer, name, combine)
    inner = getattr(optimizer, "inner_optimizer", optimizer)
    if not hasattr(inner, "gradient_aggregator"):
        raise ValueError(f"{optimizer!r} is neither a tf.train nor a Keras optimizer")
    inner.gradient_aggregator = lambda pairs: _for_pairs(combine, pairs)
    return optimizer


class DistributedGradientTape:
    """A GradientTape whose gradients are averaged over the ranks."""

    def __init__(
        self,
        gradtape: Any,
        device_dense: str = "",
        device_sparse: str = "",
        compression: Any = Compression.none,
        sparse_as_dense: bool = False,
        op: Any = Average,
        gradient_predivide_factor: float = 1.0,
        num_groups: int = 0,
        groups: Any = None,
    ) -> None:
        self._tape = gradtape
        self._combine = _combining(compression, sparse_as_dense, op, gradient_predivide_factor)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tape, name)

    def __enter__(self) -> "DistributedGradientTape":
        self._tape.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._tape.__exit__(*exception)

    def gradient(self, target: Any, sources: Any, *args: Any, **kwargs: Any) -> Any:
        """`GradientTape.gradient`, averaged."""
        own = self._tape.gradient(target, sources, *args, **kwargs)
        return nest.pack_sequence_as(own, self._combine(nest.flatten(own)))
