"""The collective ops: sums, gathers and broadcasts over the ranks of the job."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.collectives import job, summing
from numbatf.compiler.lower import LoweringContext
from numbatf.graph import sizes
from numbatf.graph.context import widened
from numbatf.graph.dtypes import NUMBERS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.runtime import modes

SUM = Op("_RankSum", "values: **T -> **T", stateful=True)
SUM.shape(lambda values: values)
SUM.gradient(lambda op, *dys: sums(dys))


@SUM.lowering
def _(values: list[ir.Value], *, context: LoweringContext) -> list[ir.Value]:
    # Few sizes of integer mean few kernels. A narrow one wraps around all the same.
    wide = [ir.cast(x, np.int64) if x.dtype.kind in "iu" else widened(x) for x in values]
    totals = summing.sums(wide, context)
    return [ir.cast(total, x.dtype) for total, x in zip(totals, values, strict=True)]


GATHER = Op("HorovodAllgather", "tensor: T -> T", stateful=True)
GATHER.host(lambda array: job.current().gather(array))


@GATHER.shape
def _(shape: Shape) -> Shape:
    sizes.with_rank_at_least(shape, 1, "what is gathered")
    return None if shape is None else (None, *shape[1:])


@GATHER.gradient
def _(op: Operation, dy: Tensor) -> Tensor:
    counts, rank = gather(ops.shape(op.inputs[0])[:1]), job.current().rank
    first = ops.reduce_sum(counts[:rank])
    return sums([dy])[0][first : first + counts[rank]]


BROADCAST = Op("HorovodBroadcast", "tensor: T -> T", attrs={"root_rank": ...}, stateful=True)
BROADCAST.shape(lambda shape: shape)
BROADCAST.host(lambda array, *, root_rank: job.current().broadcast(array, root_rank))


@BROADCAST.gradient
def _(op: Operation, dy: Tensor) -> Tensor:
    return sums([dy])[0] * int(job.current().rank == op.attrs["root_rank"])


def gather(value: Any, name: str | None = None) -> Tensor:
    """The rows of every rank's tensor, in the ranks' order."""
    return ops.identity(value, name) if job.current().size == 1 else GATHER(value, name=name)


def broadcast(value: Any, root: int, name: str | None = None) -> Tensor:
    """The tensor of the rank `root`."""
    size = job.current().size
    if not 0 <= root < size:
        raise ValueError(f"There is no rank {root} in a job of {size}")
    return ops.identity(value, name) if size == 1 else BROADCAST(value, root_rank=root, name=name)


def sums(values: Iterable[Any], name: str | None = None) -> list[Any]:
    """Each value summed over the ranks. None stays None, and IndexedSlices stay sparse."""
    results = [x if x is None else ops.convert_to_tensor_or_indexed_slices(x) for x in values]
    for x in results:
        if x is not None and x.dtype.base_dtype not in NUMBERS:
            raise TypeError(f"Only numbers can be summed over ranks, not {x.dtype.name}")
    if job.current().size == 1:
        return results
    # A backward pass gives the last variable's gradient first.
    dense = [at for at, x in enumerate(results) if isinstance(x, Tensor)][::-1]
    for at, x in enumerate(results):
        if isinstance(x, ops.IndexedSlices):
            results[at] = ops.IndexedSlices(gather(x.values), gather(x.indices), x.dense_shape)
    totals = SUM([results[at] for at in dense], name=name) if dense else []
    for at, total in zip(dense, totals, strict=True):
        results[at] = total
    return results


def scaled(value: Any, factor: Any) -> Any:
    """A tensor or IndexedSlices times a number. None stays None."""
    if value is None or (not ops.is_tensor(factor) and factor == 1):
        return value
    if isinstance(value, ops.IndexedSlices):
        return value.with_values(scaled(value.values, factor))
    if value.dtype.is_integer:
        return ops.cast(ops.cast(value, "float64") * ops.cast(factor, "float64"), value.dtype)
    return value * factor


def broadcast_variables(variables: Sequence[Any], root: int) -> Any:
    """Gives each variable the value that it has on the rank `root`. In a graph, the op for that."""
    done = [variable.assign(broadcast(variable, root)) for variable in variables]
    return None if modes.executing_eagerly() else ops.group(*done)
