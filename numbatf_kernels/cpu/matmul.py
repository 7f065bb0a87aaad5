"""Matrix products, as contractions."""

from numbatf_kernels.cpu import loops
from numbatf_kernels.cpu.contraction import Axis, Contraction, contract
from numbatf_kernels.memory import Span, Strided
from numbatf_kernels.tape import Tape


def matmul(tape: Tape, a: Strided, b: Strided, out: Span) -> None:
    """out[..., i, j] = sum over k of a[..., i, k] * b[..., k, j]. The batch shapes are equal."""
    if not a.shape[-1]:
        loops.zero(tape, loops.whole(out))
        return
    batch = list(map(Axis, out.shape[:-2], a.strides, b.strides, out.strides))
    rows = Axis(out.shape[-2], a=a.strides[-2], c=out.strides[-2])
    # Batch entries that share one B are just more rows, so B is packed once for them all.
    problem = Contraction(
        batch=[axis for axis in batch if axis.b],
        rows=[*(axis for axis in batch if not axis.b), rows],
        depth=[Axis(a.shape[-1], a=a.strides[-1], b=b.strides[-2])],
        columns=Axis(out.shape[-1], b=b.strides[-1], c=1),
        starts=(a.start, b.start, 0),
    )
    contract(tape, a.span, b.span, out, problem, "matmul")
