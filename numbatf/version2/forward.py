"""Forward-mode derivatives, as the gradient of a gradient."""

from __future__ import annotations

from typing import Any

from numbatf import ops
from numbatf.autodiff.backprop import UnconnectedGradients
from numbatf.eager import GradientTape
from numbatf.graph import nest


class ForwardAccumulator:
    """Finds how the results computed in a block move when `primals` move along `tangents`."""

    def __init__(self, primals: Any, tangents: Any) -> None:
        nest.assert_same_structure(primals, tangents)
        self._primals = nest.flatten(primals)
        if len(set(map(id, self._primals))) < len(self._primals):
            raise ValueError("A tensor is among the primals twice")
        pairs = zip(self._primals, nest.flatten(tangents), strict=True)
        self._tangents = [ops.convert_to_tensor(tangent, x.dtype) for x, tangent in pairs]
        self._tape = GradientTape(persistent=True, watch_accessed_variables=False)

    def __enter__(self) -> ForwardAccumulator:
        self._tape.__enter__().watch(self._primals)
        return self

    def __exit__(self, *exception: object) -> None:
        self._tape.__exit__(*exception)

    def jvp(self, primals: Any, unconnected_gradients: Any = UnconnectedGradients.NONE) -> Any:
        """The product of each result's Jacobian and the tangents."""

        def product(y: Any) -> Any:
            # A gradient is linear in its weights, so their values do not matter.
            weights = ops.zeros_like(y)
            with GradientTape(watch_accessed_variables=False) as outer:
                outer.watch(weights)
                pulled = self._tape.gradient(y, self._primals, weights)
                pairs = zip(pulled, self._tangents, strict=True)
                terms = [
                    ops.convert_to_tensor(dx) * tangent for dx, tangent in pairs if dx is not None
                ]
            return outer.gradient(
                terms or [ops.zeros_like(y)], weights, None, unconnected_gradients
            )

        return nest.map_structure(product, primals)
