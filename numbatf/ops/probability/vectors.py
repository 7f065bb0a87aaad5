"""Normal distributions of vectors."""

import math
from typing import Any

from numbatf import ops
from numbatf.graph.convert import dtype_within
from numbatf.graph.dtypes import float32
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ops.probability.base import FULLY_REPARAMETERIZED, Distribution, RegisterKL


def _tensors(**given: Any) -> list[Any]:
    dtype = dtype_within([value for value in given.values() if value is not None])
    return [
        None if value is None else ops.convert_to_tensor(value, dtype, name, float32)
        for name, value in given.items()
    ]


class _MultivariateNormal(Distribution):
    """`loc` plus a triangular matrix times standard noise. `_diagonal` is that matrix's."""

    _parent_axes = 1

    def _set_up(self, given: dict[str, Any], loc: Tensor | None, diagonal: Tensor) -> None:
        self.loc, self._diagonal = loc, diagonal
        self._centre = ops.zeros_like(diagonal) if loc is None else loc
        parents = [self._centre, diagonal]
        options = given["validate_args"], given["allow_nan_stats"], given, parents, given["name"]
        Distribution.__init__(self, diagonal.dtype.base_dtype, FULLY_REPARAMETERIZED, *options)
        self._diagonal = self._checked(diagonal, ops.abs(diagonal) > 0, "The scale is singular")

    def _matrix(self) -> Tensor:
        raise NotImplementedError

    def _stretch(self, z: Tensor) -> Tensor:
        return ops.reduce_sum(self._matrix() * z[..., None, :], -1)

    def _inverse(self) -> Tensor:
        matrix = self._matrix()
        return ops.matrix_triangular_solve(matrix, ops.matrix_diag(ops.ones_like(self._diagonal)))

    def _shrink(self, x: Tensor) -> Tensor:
        return ops.reduce_sum(self._inverse() * x[..., None, :], -1)

    def _half_log_determinant(self) -> Tensor:
        return ops.reduce_sum(ops.log(ops.abs(self._diagonal)), -1)

    def _size(self) -> Tensor:
        return ops.cast(self._event_shape_tensor()[0], self.dtype)

    def _event_shape(self) -> Any:
        return TensorShape([None]).merge_with(self._diagonal.shape[-1:])

    def _event_shape_tensor(self) -> Tensor:
        return ops.shape(self._diagonal)[-1:]

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        shape = ops.concat([self._draws_shape(n), self._event_shape_tensor()], 0)
        return self._stretch(ops.random_normal(shape, dtype=self.dtype, seed=seed)) + self._centre

    def _log_prob(self, x: Tensor) -> Tensor:
        distance = ops.reduce_sum(ops.square(self._shrink(x - self._centre)), -1)
        return -0.5 * (distance + math.log(math.tau) * self._size()) - self._half_log_determinant()

    def _entropy(self) -> Tensor:
        return 0.5 * (1 + math.log(math.tau)) * self._size() + self._half_log_determinant()

    def _mean(self) -> Tensor:
        return self._centre

    _mode = _mean

    def _variance(self) -> Tensor:
        return ops.reduce_sum(ops.square(self._matrix()), -1)

    def covariance(self, name: str = "covariance") -> Tensor:
        """The covariance matrix of each member of the batch."""
        with self._scope(name):
            matrix = self._matrix()
            return ops.matmul(matrix, matrix, transpose_b=True)


class MultivariateNormalDiag(_MultivariateNormal):
    """Independent elements, whose deviations are `scale_diag` plus `scale_identity_multiplier`."""

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        given = dict(locals())
        centre, diagonal, shared = _tensors(
            loc=loc, scale_diag=scale_diag, scale_identity_multiplier=scale_identity_multiplier
        )
        if diagonal is None:
            if centre is None:
                raise ValueError("Give loc or scale_diag, or the size of an event is unknown")
            fill = ops.ones if shared is None else ops.zeros
            diagonal = fill(ops.shape(centre)[-1:], centre.dtype.base_dtype)
        self._set_up(given, centre, diagonal if shared is None else diagonal + shared[..., None])

    def _matrix(self) -> Tensor:
        return ops.matrix_diag(self._diagonal)

    def _stretch(self, z: Tensor) -> Tensor:
        return z * self._diagonal

    def _shrink(self, x: Tensor) -> Tensor:
        return x / self._diagonal

    def _variance(self) -> Tensor:
        return ops.square(self._diagonal)


class MultivariateNormalTriL(_MultivariateNormal):
    """The covariance is the lower triangle of `scale_tril` times its transpose."""

    def __init__(
        self,
        loc: Any = None,
        scale_tril: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalTriL",
    ) -> None:
        self._factor(dict(locals()), *_tensors(loc=loc, scale_tril=scale_tril))

    def _factor(self, given: dict[str, Any], loc: Tensor | None, matrix: Tensor | None) -> None:
        if matrix is None:
            if loc is None:
                raise ValueError("Give loc or a matrix, or the size of an event is unknown")
            matrix = ops.eye(ops.shape(loc)[-1], dtype=loc.dtype.base_dtype)
        self._lower = ops.matrix_band_part(matrix, -1, 0)
        self._set_up(given, loc, ops.matrix_diag_part(matrix))

    def _matrix(self) -> Tensor:
        return self._lower


class MultivariateNormalFullCovariance(MultivariateNormalTriL):
    """The covariance is given as it is."""

    def __init__(
        self,
        loc: Any = None,
        covariance_matrix: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalFullCovariance",
    ) -> None:
        given = dict(locals())
        centre, matrix = _tensors(loc=loc, covariance_matrix=covariance_matrix)
        self._factor(given, centre, None if matrix is None else ops.cholesky(matrix))


@RegisterKL(_MultivariateNormal, _MultivariateNormal)
def _(a: _MultivariateNormal, b: _MultivariateNormal, name: str | None = None) -> Tensor:
    if isinstance(a, MultivariateNormalDiag) and isinstance(b, MultivariateNormalDiag):
        spread = ops.reduce_sum(ops.square(a._diagonal / b._diagonal), -1)
    else:
        spread = ops.reduce_sum(ops.square(ops.matmul(b._inverse(), a._matrix())), [-2, -1])
    distance = ops.reduce_sum(ops.square(b._shrink(a._centre - b._centre)), -1)
    volumes = b._half_log_determinant() - a._half_log_determinant()
    return volumes + 0.5 * (spread + distance - a._size())
