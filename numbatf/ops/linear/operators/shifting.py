"""Operators that are constant along their diagonals: Toeplitz and circulant matrices."""

import math
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.ops.linear.operators.base import Hint, LinearOperator, forced
from numbatf.ops.linear.operators.simple import LinearOperatorDiag, parameter

__all__ = [
    "LinearOperatorCirculant",
    "LinearOperatorCirculant2D",
    "LinearOperatorCirculant3D",
    "LinearOperatorToeplitz",
]


class LinearOperatorToeplitz(LinearOperator):
    """The square matrix with this first column and first row. The corner is the column's."""

    def __init__(
        self,
        col: Any,
        row: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorToeplitz",
    ) -> None:
        self.col, self.row = parameter(col, 1, "col"), parameter(row, 1, "row")
        self.col.shape[-1:].assert_is_compatible_with(self.row.shape[-1:])
        is_square = forced(is_square, True, "is_square")
        super().__init__(
            self.col.dtype,
            [self.row, self.col],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    def _to_dense(self) -> Tensor:
        col, row = self.col + ops.zeros_like(self.row), self.row + ops.zeros_like(self.col)
        size = ops.shape(col)[-1]
        diagonals, at = ops.concat([col[..., ::-1], row[..., 1:]], -1), ops.range(size)
        return ops.gather(diagonals, size - 1 + at - at[:, None], axis=-1)


def _fourier(x: Tensor, axis: int, inverse: bool) -> Tensor:
    """The discrete Fourier transform along one of the last four axes, as a matrix product."""
    size = ops.shape(x)[axis]
    at, length = ops.cast(ops.range(size), dtypes.float64), ops.cast(size, dtypes.float64)
    angles = at * at[:, None] % length * ((2 if inverse else -2) * math.pi) / length
    scale = length if inverse else 1
    waves = ops.cast(ops.complex(ops.cos(angles) / scale, ops.sin(angles) / scale), x.dtype)
    rest = "abc"[: -1 - axis]
    return ops.einsum(f"ij,...j{rest}->...i{rest}", waves, x)


class LinearOperatorCirculant(LinearOperator):
    """A circular convolution, given by its spectrum."""

    block_depth = 1

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant",
    ) -> None:
        spectrum = parameter(spectrum, self.block_depth, "spectrum")
        if not spectrum.dtype.is_complex:
            is_self_adjoint = forced(is_self_adjoint, True, "is_self_adjoint")
            is_wide = spectrum.dtype.base_dtype is dtypes.float64
            spectrum = ops.cast(spectrum, dtypes.complex128 if is_wide else dtypes.complex64)
        self.spectrum, is_square = spectrum, forced(is_square, True, "is_square")
        super().__init__(
            input_output_dtype,
            [spectrum],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    @property
    def block_shape(self) -> Any:
        return self.spectrum.shape[-self.block_depth :]

    def block_shape_tensor(self) -> Tensor:
        return ops.shape(self.spectrum)[-self.block_depth :]

    def convolution_kernel(self, name: str = "convolution_kernel") -> Tensor:
        """The inverse transform of the spectrum."""
        with self._scope(name):
            return ops.cast(self._transform(self.spectrum[..., None], True)[..., 0], self.dtype)

    def assert_hermitian_spectrum(self, name: str = "assert_hermitian_spectrum") -> Any:
        """An op that fails unless the operator's matrix is real."""
        with self._scope(name):
            kernel = self._transform(self.spectrum[..., None], True)
            limit = ops.cast(self.domain_dimension_tensor(), kernel.dtype.real_dtype)
            rounding = 2.0 ** (-23 if kernel.dtype.size == 8 else -52)
            return self._assertion(ops.abs(ops.imag(kernel)) < limit * rounding, "real")

    def _transform(self, x: Tensor, inverse: bool) -> Tensor:
        """Over the block's axes, which come just before the last."""
        for axis in range(-1 - self.block_depth, -1):
            x = _fourier(x, axis, inverse)
        return x

    def _eigenvalues(self) -> LinearOperator:
        batch = ops.shape(self.spectrum)[: -self.block_depth]
        shape = ops.concat([batch, [ops.reduce_prod(self.block_shape_tensor())]], 0)
        return LinearOperatorDiag(ops.reshape(self.spectrum, shape))

    def _filter(self, x: Tensor, gains: Tensor, adjoint: bool) -> Tensor:
        shape = ops.shape(x)
        blocks = ops.reshape(x, ops.concat([shape[:-2], self.block_shape_tensor(), shape[-1:]], 0))
        waves = self._transform(ops.cast(blocks, gains.dtype), False)
        blocks = self._transform(waves * (ops.conj(gains) if adjoint else gains)[..., None], True)
        shape = ops.concat([ops.shape(blocks)[: -1 - self.block_depth], shape[-2:]], 0)
        return ops.cast(ops.reshape(blocks, shape), self.dtype)

    def _shape(self) -> Any:
        size = self.block_shape.num_elements()
        return self.spectrum.shape[: -self.block_depth].concatenate([size, size])

    def _shape_tensor(self) -> Tensor:
        return self._eigenvalues().shape_tensor()

    def _matmul(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return self._filter(x, self.spectrum, adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return self._filter(rhs, 1 / self.spectrum, adjoint)

    def _determinant(self) -> Tensor:
        return ops.cast(self._eigenvalues().determinant(), self.dtype)

    def _log_abs_determinant(self) -> Tensor:
        return self._eigenvalues().log_abs_determinant()

    def _is_regular(self) -> Tensor:
        return ops.abs(self.spectrum) > 0

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Any:
        """An op that fails unless the spectrum is real."""
        with self._scope(name):
            return self._assertion(ops.equal(ops.imag(self.spectrum), 0), "self-adjoint")


class LinearOperatorCirculant2D(LinearOperatorCirculant):
    """A circular convolution over a grid, given by its two-dimensional spectrum."""

    block_depth = 2

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant2D",
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(spectrum, input_output_dtype, *hints, name)


class LinearOperatorCirculant3D(LinearOperatorCirculant):
    """A circular convolution over a volume, given by its three-dimensional spectrum."""

    block_depth = 3

    def __init__(
        self,
        spectrum: Any,
        input_output_dtype: Any = dtypes.complex64,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str = "LinearOperatorCirculant3D",
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite, is_square
        super().__init__(spectrum, input_output_dtype, *hints, name)
