"""Groups of strided axes, as kernels take them: a flat tuple of sizes and three strides each."""

from collections.abc import Sequence

from numbatf_kernels.cpu.contraction import Axis
from numbatf_kernels.cuda.code import helper

Axes = tuple[int, ...]


def merged(axes: Sequence[Axis]) -> list[Axis]:
    """The fewest axes, but at least one, that make the same walk through all three arrays."""
    found: list[Axis] = []
    for axis in axes:
        if found and found[-1][1:] == tuple(axis.size * stride for stride in axis[1:]):
            found[-1] = axis._replace(size=found[-1].size * axis.size)
        elif axis.size != 1:
            found.append(axis)
    return found or [Axis(1)]


def packed(axes: Sequence[Axis], least: int = 1) -> Axes:
    """Innermost first. Filled out to `least` axes, one compiled kernel serves more shapes."""
    filled = [*reversed(axes), *[Axis(1)] * (least - len(axes))]
    return tuple(number for axis in filled for number in axis)


@helper
def locate(axes: Axes, index: int) -> tuple[int, int, int]:
    """The offset, in each of the three arrays, of a flat index."""
    a = b = c = 0
    for at in range(0, len(axes), 4):
        own = index
        if at + 4 < len(axes):
            index //= axes[at]
            own -= index * axes[at]
        a, b, c = a + own * axes[at + 1], b + own * axes[at + 2], c + own * axes[at + 3]
    return a, b, c
