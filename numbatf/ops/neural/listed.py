"""Windows that are listed pixel by pixel, for pools whose windows are not plain rectangles."""

import numpy as np

from numbatf import ir

Known = tuple[int, ...]


class Listed:
    """Windows over [batch, height, width, channels] images.

    `rows` is [taps, outputs]: each output's row under each tap. So is `columns`. Those outside the
    image take no part. What lies under the windows is [batch, *taps, *outputs, channels].
    """

    def __init__(self, x: Known, rows: ir.Value, columns: ir.Value) -> None:
        self.x, (_, self.height, self.width, _) = x, x
        down = ir.reshape(rows, (rows.shape[0], 1, rows.shape[1], 1, 1))
        across = ir.reshape(columns, (1, columns.shape[0], 1, columns.shape[1], 1))
        self.inside = (down >= 0) & (down < self.height) & (across >= 0) & (across < self.width)
        self.pixels = ir.select(self.inside, down * self.width + across, 0)

    def _flat(self, x: ir.Value) -> ir.Value:
        return ir.reshape(x, (self.x[0], self.height * self.width, self.x[3]))

    def under(self, x: ir.Value) -> ir.Value:
        return ir.gather(self._flat(x), ir.index(self.pixels, *[slice(None)] * 4, 0), 1)

    def each(self, y: ir.Value) -> ir.Value:
        """Outputs, shaped to broadcast against their windows."""
        return ir.reshape(y, (y.shape[0], 1, 1, *y.shape[1:]))

    def maximum(self, under: ir.Value) -> ir.Value:
        limits = np.finfo if under.dtype.kind == "f" else np.iinfo
        return ir.reduce("maximum", ir.select(self.inside, under, limits(under.dtype).min), [1, 2])

    def count(self, dtype: np.dtype) -> ir.Value:
        return ir.reduce("add", ir.cast(self.inside, dtype), [0, 1])

    def to_first_maximum(self, under: ir.Value, dy: ir.Value) -> ir.Value:
        """dy where each window has its first maximum, and zeros elsewhere."""
        shape = self.inside.shape
        taps = ir.iota(shape, 0) * shape[1] + ir.iota(shape, 1)
        is_best = self.inside & under.eq(self.each(self.maximum(under)))
        first = ir.reduce("minimum", ir.select(is_best, taps, shape[0] * shape[1]), [1, 2], True)
        return ir.select(taps.eq(first), self.each(dy), 0)

    def added_back(self, under: ir.Value) -> ir.Value:
        """The transpose of `under`."""
        zeros = self._flat(ir.full(self.x, 0, under.dtype))
        pixels = ir.index(self.pixels, *[slice(None)] * 4, 0)
        return ir.reshape(
            ir.scatter(zeros, pixels, ir.select(self.inside, under, 0), 1, "add"), self.x
        )
