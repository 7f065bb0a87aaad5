"""Combining rows of any width in registers: the cores of the segment reductions.

`how` is "sum", "prod", "min", "max", "mean", "sqrt_n", or "complex_prod", for which the elements
are pairs of real and imaginary parts. Positions count elements from an array's start.
"""

from collections.abc import Iterator

from numbatf_kernels.codegen import simd, target
from numbatf_kernels.codegen.builder import Variable, either, loop, repeat, when
from numbatf_kernels.codegen.intrinsics import bits_of, integer_valued, procedure, trailing_zeros
from numbatf_kernels.codegen.scalars import PRIMITIVES, identity
from numbatf_kernels.codegen.simd import FLOAT64, INT64, UINT64, Pointer, Vec

_PRIMITIVE = {"prod": "multiply", "min": "minimum", "max": "maximum"}  # the others add


def _combine(how: str, a: Vec, b: Vec) -> Vec:
    if how != "complex_prod":
        return PRIMITIVES[_PRIMITIVE.get(how, "add")].emit(a, b)
    lanes = range(a.lanes)
    straight = a.shuffle([lane & ~1 for lane in lanes]) * b
    crossed = a.shuffle([lane | 1 for lane in lanes]) * b.shuffle([lane ^ 1 for lane in lanes])
    picks = [lane + lane % 2 * a.lanes for lane in lanes]
    return (straight - crossed).shuffle(picks, straight + crossed)


def _finish(how: str, total: Vec, count: Vec) -> Vec:
    """The result for a segment of `count` rows. The mean of integers rounds towards zero."""
    if how == "sqrt_n":
        return total / count.to(total.dtype).call("sqrt")
    if how != "mean":
        return total
    if total.is_float or total.dtype.itemsize == 8:
        return total / count.to(total.dtype)
    return (total.to(FLOAT64) / count.to(FLOAT64)).to(total.dtype)


def _pieces(how: str, array: Pointer, width: Vec, vectors: int) -> Iterator[tuple[Vec, int]]:
    """Writes its body for each (column, lanes) that a row is cut in.

    Pieces of `vectors` registers come first, and then one for each bit of the remainder. Nothing
    is masked, so a later load of a piece is served straight from its store.
    """
    lanes = vectors * target.lanes(max(array.dtype.itemsize, 4))
    with loop(0, width & -lanes, lanes) as column:
        yield column, lanes
    while (lanes := lanes // 2) > (how == "complex_prod"):
        with when((width & lanes).ne(0)):
            yield width & (-2 * lanes), lanes


@procedure
def fold(
    how: str,
    out: Pointer,
    at: Vec,
    data: Pointer,
    column: Vec,
    width: Vec,
    stride: Vec,
    picks: Pointer | str,
    height: Vec,
    start: Vec,
    stop: Vec,
    count: Vec,
) -> None:
    """Combines `width` columns of the rows from `start` to `stop`, and writes them at `at`.

    If `picks` is an array, it gives each row's number, which is clamped below `height`.
    """

    def row(number: Vec) -> Pointer:
        if isinstance(picks, Pointer):
            number = picks[number].to(UINT64).min((height - 1).to(UINT64)).to(INT64)
        return data + (number * stride + column)

    for offset, lanes in _pieces(how, data, width, 8 if target.VECTOR_BYTES < 64 else 4):
        total = Variable((row(start) + offset).load(lanes))
        with loop(start + 1, stop) as number:
            total.set(_combine(how, total.get(), (row(number) + offset).load(lanes)))
        (out + (at + offset)).store(_finish(how, total.get(), count))


@procedure
def fold_column(
    how: str, out: Pointer, at: Vec, data: Pointer, start: Vec, stop: Vec, count: Vec
) -> None:
    """`fold` for rows of one element, with the vectors running along them."""
    if how == "complex_prod":
        return  # its rows are never so narrow
    lanes = target.lanes(max(data.dtype.itemsize, 4))
    nothing = identity(_PRIMITIVE.get(how, "add"), data.dtype)
    neutral = simd.constant(data.builder, nothing, data.dtype, lanes)
    total, rest = Variable(neutral), start + ((stop - start) & (-2 * lanes))
    with loop(start, rest, 2 * lanes) as row:
        pair = _combine(how, *(data + row).load(2 * lanes).halves())
        total.set(_combine(how, total.get(), pair))
    with loop(rest, stop, lanes) as row:
        mask = simd.first_lanes(stop - row, lanes)
        total.set(_combine(how, total.get(), mask.select((data + row).load(lanes, mask), neutral)))
    result = total.get()
    while result.lanes > 1:
        result = _combine(how, *result.halves())
    (out + at).store(_finish(how, result, count))


@procedure
def merge(
    how: str, out: Pointer, at: Vec, data: Pointer, source: Vec, width: Vec, count: Vec
) -> None:
    """Combines the row at `source` into the one at `at`, which then stands for `count` rows."""
    for offset, lanes in _pieces(how, data, width, 2):
        into = out + (at + offset)
        total = _combine(how, into.load(lanes), (data + (source + offset)).load(lanes))
        into.store(_finish(how, total, count))


@procedure
def merge_element(how: str, out: Pointer, at: Vec, data: Pointer, source: Vec) -> None:
    if how != "complex_prod":
        (out + at).store(_combine(how, out[at], data[source]))


@procedure
def blank(how: str, out: Pointer, start: Vec, stop: Vec) -> None:
    """Writes the result of empty sorted segments: one for a product, and otherwise zero."""
    for offset, lanes in _pieces(how, out, stop - start, 1):
        values = [1, 0] * (lanes // 2) if how == "complex_prod" else int(how == "prod")
        (out + (start + offset)).store(simd.constant(out.builder, values, out.dtype, lanes))


@integer_valued
def run_end(ids: Pointer, start: Vec, stop: Vec) -> Vec:
    """The first position before `stop` whose id differs from the one at `start`, or `stop`."""
    lanes, own = target.lanes(4), ids[start]
    end = Variable(start + 1)
    with repeat(ids.builder) as go_on:
        at = end.get()
        for whole in either(at + lanes <= stop):
            mask = None if whole else simd.first_lanes(stop - at, lanes)
            others = bits_of((ids + at).load(lanes, mask).ne(own))
            end.set((at + trailing_zeros(others | 1 << lanes)).min(stop))
        go_on(end.get().eq(at + lanes))
        end.set(at + lanes)  # spelled out, so that the next load need not wait for this one
    return end.get()
