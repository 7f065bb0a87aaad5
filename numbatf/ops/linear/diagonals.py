"""Diagonals and bands of matrices."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import INDICES, INEXACT
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Size
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.linear.matrices import batched, last_size, split_shape
from numbatf_kernels.memory import c_strides

__all__ = [
    "diag",
    "diag_part",
    "matrix_band_part",
    "matrix_diag",
    "matrix_diag_part",
    "matrix_set_diag",
    "trace",
]

Known = tuple[int, ...]
Band = tuple[int, int]
"""The lowest and the highest diagonal. 0 is the main one, and those above it are positive."""

_MAIN = (0, 0)
_ALIGN = {"align": "RIGHT_LEFT"}


def _band(k: np.ndarray) -> Band:
    if k.ndim > 1 or k.size not in (1, 2) or k.flat[0] > k.flat[-1]:
        raise ValueError(f"k must be one diagonal, or the lowest and the highest, not {k}")
    return int(k.flat[0]), int(k.flat[-1])


def _length(rows: int, columns: int, band: Band) -> int:
    """That of the band's longest diagonal."""
    return min(rows + min(band[1], 0), columns - max(band[0], 0))


def _packed_shape(matrix: Shape, band: Band) -> Shape:
    """The shape of a band's diagonals, side by side."""
    batch, rows, columns = split_shape(matrix, "input")
    length = None
    if rows is not None and columns is not None:
        if any(k and not -rows < k < columns for k in band):
            raise ValueError(f"diagonals {band} are not within a {rows} by {columns} matrix")
        length = _length(rows, columns, band)
    count = band[1] - band[0] + 1
    return batched(batch, length) if count == 1 else batched(batch, count, length)


def _matrix_shape(packed: Shape, band: Band, rows: int = -1, columns: int = -1) -> Shape:
    """The shape of the matrix that holds a band. A size of -1 is to be worked out."""
    inner = 1 if band[0] == band[1] else 2
    packed = sizes.with_rank_at_least(packed, inner, "diagonal")
    if packed is None:
        return None
    size: list[Size] = [None if given == -1 else given for given in (rows, columns)]
    if packed[-1] is not None:
        least = packed[-1] - min(band[1], 0), packed[-1] + max(band[0], 0)
        size = [low if own is None else own for own, low in zip(size, least, strict=True)]
        size = [max(least)] * 2 if rows == columns == -1 else size
    matrix = (*packed[:-inner], *size)
    sizes.merge(_packed_shape(matrix, band), packed, "The diagonals' shapes")
    return matrix


def _walks(shape: Known, band: Band, align: str) -> Iterator[tuple[int, slice, Known, int]]:
    """For each diagonal: its row and columns when packed, and its strides and start in a matrix."""
    if align not in ("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"):
        raise ValueError(f"{align!r} is not an alignment")
    rows, columns = shape[-2:]
    for row, k in enumerate(range(band[1], band[0] - 1, -1)):
        length = _length(rows, columns, (k, k))
        gap = _length(rows, columns, band) - length if align.split("_")[k < 0] == "RIGHT" else 0
        strides = (*c_strides(shape)[:-2], columns + 1)
        yield row, slice(gap, gap + length), strides, max(k, -k * columns) if all(shape) else 0


def read_band(
    x: ir.Value, band: Band = _MAIN, padding: Any = None, align: str = "LEFT_LEFT"
) -> ir.Value:
    batch, out = x.shape[:-2], _packed_shape(x.shape, band)
    assert sizes.is_known(out)
    result = ir.empty(out, x.dtype) if padding is None else ir.broadcast(padding, out)
    for row, span, strides, start in _walks(x.shape, band, align):
        diagonal = ir.view(x, (*batch, span.stop - span.start), strides, start)
        if band[0] == band[1]:
            return diagonal
        diagonal = ir.reshape(diagonal, (*batch, 1, diagonal.shape[-1]))
        result = ir.place(result, diagonal, *[slice(None)] * len(batch), slice(row, row + 1), span)
    return result


def _write_band(
    x: ir.Value, packed: ir.Value, band: Band = _MAIN, align: str = "LEFT_LEFT"
) -> ir.Value:
    batch = [slice(None)] * (x.rank - 2)
    for row, span, strides, start in _walks(x.shape, band, align):
        diagonal = packed if band[0] == band[1] else ir.index(packed, *batch, row, span)
        x = ir.put(x, diagonal, strides, start)
    return x


def _zeros(shape: Known, like: ir.Value) -> ir.Value:
    return ir.full(shape, b"" if like.dtype.hasobject else 0, like.dtype)


def _zero(like: Tensor) -> Tensor:
    return ops.zeros([], like.dtype)


MATRIX_DIAG = Op("MatrixDiag", "diagonal: T -> T")
MATRIX_DIAG.shape(lambda diagonal: _matrix_shape(diagonal, _MAIN))
MATRIX_DIAG.lowering(lambda diagonal, *, out: _write_band(_zeros(out, diagonal), diagonal))
MATRIX_DIAG.gradient(lambda op, dy: [MATRIX_DIAG_PART(dy)])

MATRIX_DIAG_PART: Op = Op("MatrixDiagPart", "input: T -> T")
MATRIX_DIAG_PART.shape(lambda x: _packed_shape(x, _MAIN))
MATRIX_DIAG_PART.lowering(lambda x: read_band(x))
MATRIX_DIAG_PART.gradient(lambda op, dy: [MATRIX_SET_DIAG(ops.zeros_like(op.inputs[0]), dy)])

MATRIX_SET_DIAG: Op = Op("MatrixSetDiag", "input: T, diagonal: T -> T")
MATRIX_SET_DIAG.lowering(lambda x, diagonal: _write_band(x, diagonal))


@MATRIX_SET_DIAG.shape
def _set_shape(x: Shape, diagonal: Shape, band: Band = _MAIN) -> Shape:
    packed = sizes.merge(_packed_shape(x, band), diagonal, "The diagonals' shapes")
    batch = None if packed is None else packed[: -1 if band[0] == band[1] else -2]
    return batched(batch, *split_shape(x)[1:])


@MATRIX_SET_DIAG.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor]:
    return [MATRIX_SET_DIAG(dy, ops.zeros_like(op.inputs[1])), MATRIX_DIAG_PART(dy)]


FROM_BAND = Op(
    "MatrixDiagV3",
    "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T -> T",
    attrs=_ALIGN,
    static=["k", "num_rows", "num_cols"],
)


@FROM_BAND.shape
def _(diagonal: Shape, k: Static, rows: Static, columns: Static, padding: Shape) -> Shape:
    sizes.with_rank(padding, 0, "padding_value")
    counts = rows.scalar("num_rows"), columns.scalar("num_cols")
    unknown = k.value is None or None in counts
    return None if unknown else _matrix_shape(diagonal, _band(np.asarray(k.value)), *counts)


@FROM_BAND.lowering
def _(diagonal: ir.Value, k: ir.Value, *rest: ir.Value, out: Known, align: str) -> ir.Value:
    return _write_band(ir.broadcast(rest[-1], out), diagonal, _band(ir.known(k)), align)


@FROM_BAND.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    return [GET_BAND(dy, op.inputs[1], _zero(dy), align=op.attrs["align"]), *[None] * 4]


GET_BAND = Op(
    "MatrixDiagPartV3", "input: T, k: int32, padding_value: T -> T", attrs=_ALIGN, static=["k"]
)
GET_BAND.lowering(lambda x, k, padding, *, align: read_band(x, _band(ir.known(k)), padding, align))


@GET_BAND.shape
def _(x: Shape, k: Static, padding: Shape) -> Shape:
    sizes.with_rank(padding, 0, "padding_value")
    return None if k.value is None else _packed_shape(x, _band(k.value))


@GET_BAND.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    x, k, _ = op.inputs
    return [SET_BAND(ops.zeros_like(x), dy, k, align=op.attrs["align"]), None, None]


SET_BAND = Op("MatrixSetDiagV3", "input: T, diagonal: T, k: int32 -> T", attrs=_ALIGN, static=["k"])
SET_BAND.shape(lambda x, new, k: x if k.value is None else _set_shape(x, new, _band(k.value)))
SET_BAND.lowering(lambda x, new, k, *, align: _write_band(x, new, _band(ir.known(k)), align))


@SET_BAND.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    (_, diagonal, k), align = op.inputs, op.attrs["align"]
    rest = SET_BAND(dy, ops.zeros_like(diagonal), k, align=align)
    return [rest, GET_BAND(dy, k, _zero(dy), align=align), None]


def _are(*pairs: tuple[Any, int]) -> bool:
    """Whether each argument is plainly the number beside it."""
    return all(isinstance(given, int | float) and given == usual for given, usual in pairs)


def matrix_diag(
    diagonal: Any,
    name: str = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices that have `diagonal` on diagonal `k`, or on the band from `k[0]` to `k[1]`."""
    if _are((k, 0), (num_rows, -1), (num_cols, -1), (padding_value, 0)):
        return MATRIX_DIAG(diagonal, name=name)
    return FROM_BAND(diagonal, k, num_rows, num_cols, padding_value, align=align, name=name)


def matrix_diag_part(
    input: Any,
    name: str = "diag_part",
    k: Any = 0,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Diagonal `k` of each matrix, or the band from `k[0]` to `k[1]`, highest first."""
    if _are((k, 0)):
        return MATRIX_DIAG_PART(input, name=name)
    return GET_BAND(input, k, padding_value, align=align, name=name)


def matrix_set_diag(
    input: Any, diagonal: Any, name: str = "set_diag", k: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """The matrices with diagonal `k`, or the band from `k[0]` to `k[1]`, replaced."""
    if _are((k, 0)):
        return MATRIX_SET_DIAG(input, diagonal, name=name)
    return SET_BAND(input, diagonal, k, align=align, name=name)


def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of each matrix's main diagonal."""
    with ops.name_scope(name, "Trace", [x]) as scope:
        diagonal = matrix_diag_part(ops.convert_to_tensor(x, name="x"))
        return ops.reduce_sum(diagonal, [-1], name=scope)


DIAG = Op("Diag", "diagonal: T -> T", T=INEXACT | INDICES)
DIAG.gradient(lambda op, dy: [DIAG_PART(dy)])


@DIAG.shape
def _(diagonal: Shape) -> Shape:
    diagonal = sizes.with_rank_at_least(diagonal, 1, "diagonal")
    return None if diagonal is None else diagonal * 2


@DIAG.lowering
def _(diagonal: ir.Value, *, out: Known) -> ir.Value:
    return ir.put(_zeros(out, diagonal), ir.reshape(diagonal, [diagonal.size]), [diagonal.size + 1])


DIAG_PART: Op = Op("DiagPart", "input: T -> T", T=INEXACT | INDICES)
DIAG_PART.gradient(lambda op, dy: [DIAG(dy)])


@DIAG_PART.shape
def _(x: Shape) -> Shape:
    if x is not None and (not x or len(x) % 2):
        raise ValueError(f"input must have an even rank above 0, but has shape {sizes.text(x)}")
    return None if x is None else sizes.merge(x[: len(x) // 2], x[len(x) // 2 :])


@DIAG_PART.lowering
def _(x: ir.Value, *, out: Known) -> ir.Value:
    return ir.reshape(ir.view(x, [math.prod(out)], [math.prod(out) + 1]), out)


def diag(diagonal: Any, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with `out[i, j, i, j] = diagonal[i, j]` and zeros elsewhere."""
    return DIAG(diagonal, name=name)


def diag_part(input: Any, name: str | None = None) -> Tensor:
    """A tensor of half the rank, with `out[i, j] = input[i, j, i, j]`."""
    return DIAG_PART(input, name=name)


BAND_PART = Op(
    "MatrixBandPart", "input: T, num_lower: Tindex, num_upper: Tindex -> T", Tindex=INDICES
)
BAND_PART.shape(lambda x, lower, upper: x)
BAND_PART.gradient(lambda op, dy: [BAND_PART(dy, *op.inputs[1:]), None, None])


@BAND_PART.lowering
def _(x: ir.Value, lower: ir.Value, upper: ir.Value, *, context: Context) -> ir.Value:
    split_shape(x.shape, "input")
    above = ir.iota(x.shape[-2:], 1) - ir.iota(x.shape[-2:], 0)
    inside = []
    for limit, size, distance in (lower, x.shape[-2], -above), (upper, x.shape[-1], above):
        sizes.with_rank(limit.shape, 0, "each of num_lower and num_upper")
        context.require(
            limit <= size, "The band's width, {}, is more than the matrix has".format, limit
        )
        inside.append(distance <= ir.cast(ir.select(limit < 0, size, limit), np.int32))
    return ir.select(inside[0] & inside[1], x, _zeros((), x))


def matrix_band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Zeroes all but some diagonals below and above the main one. A negative count keeps all."""
    if not ops.is_tensor(num_lower) and not ops.is_tensor(num_upper):
        kind = dtypes.int64.storage
        num_lower, num_upper = (
            np.asarray(n).astype(kind, casting="safe") for n in (num_lower, num_upper)
        )
    return BAND_PART(input, num_lower, num_upper, name=name)


def halve_diagonal(x: Tensor) -> Tensor:
    """The lower triangle, with half of the diagonal."""
    half = 1 - 0.5 * ops.eye(last_size(x), dtype=x.dtype)
    return matrix_band_part(x * half, -1, 0)
