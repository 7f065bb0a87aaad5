"""Layers that rearrange, pad, crop or enlarge their input."""

import math
from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph.shapes import TensorShape
from numbatf.keras.backend import arrays
from numbatf.keras.backend.arrays import first_spatial_axis, layout
from numbatf.keras.layers.builtin import Builtin
from numbatf.layers import core
from numbatf.layers.geometry import per_axis, with_defaults
from numbatf.layers.specs import InputSpec, sizes_of

__all__ = [
    "Cropping1D",
    "Cropping2D",
    "Cropping3D",
    "Flatten",
    "Permute",
    "RepeatVector",
    "Reshape",
    "UpSampling1D",
    "UpSampling2D",
    "UpSampling3D",
    "ZeroPadding1D",
    "ZeroPadding2D",
    "ZeroPadding3D",
]


class Flatten(core.Flatten, Builtin):
    """Makes each example a vector. Channels that come first are moved last before that."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(layout(data_format), **kwargs)


class Reshape(Builtin):
    """Gives each example another shape, in which one size may be -1."""

    def __init__(self, target_shape: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_shape = tuple(target_shape)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        batch, *sizes = TensorShape(input_shape).as_list()
        target, rest = [int(size) for size in self.target_shape], None
        if None not in sizes:
            total, known = math.prod(sizes), math.prod(size for size in target if size >= 0)
            free = sum(size < 0 for size in target)
            if free > 1 or (not known or total % known if free else total != known):
                raise ValueError(
                    f"Layer {self.name} cannot give examples of shape {sizes} the shape {target}: "
                    "the total size must stay the same"
                )
            rest = total // (known or 1)
        return TensorShape([batch, *(rest if size < 0 else size for size in target)])

    def call(self, inputs: Any) -> Any:
        if inputs.shape.ndims is None:
            return ops.reshape(inputs, [ops.shape(inputs)[0], *self.target_shape])
        _, *sizes = self.compute_output_shape(inputs.shape).as_list()
        return ops.reshape(inputs, [sizes_of(inputs)[0], *(-1 if n is None else n for n in sizes)])


class Permute(Builtin):
    """Puts the axes after the batch's in another order. They count from 1."""

    def __init__(self, dims: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if sorted(dims) != list(range(1, len(dims) + 1)):
            raise ValueError(f"dims must be an order of 1 to {len(dims)}, not {dims}")
        self.dims, self.input_spec = tuple(dims), InputSpec(ndim=len(dims) + 1)

    def call(self, inputs: Any) -> Any:
        return ops.transpose(inputs, [0, *self.dims])


class RepeatVector(Builtin):
    """Makes each vector a sequence of n copies."""

    def __init__(self, n: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(n, int):
            raise TypeError(f"n must be an integer, not {n!r}")
        self.n, self.input_spec = n, InputSpec(ndim=2)

    def call(self, inputs: Any) -> Any:
        return arrays.repeat(inputs, self.n)


class _Spatial(Builtin):
    rank: int

    def __init__(self, data_format: str | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format, self.input_spec = layout(data_format), InputSpec(ndim=self.rank + 2)
        self._start = first_spatial_axis(self.data_format)

    def _margins(self, given: Any, what: str) -> Any:
        """A pair for each axis, from one number, one for each axis, or the pairs."""
        items = given if self.rank > 1 and hasattr(given, "__len__") else [given] * self.rank
        pairs = tuple(per_axis(item, 2, what) for item in items)
        if len(pairs) != self.rank or min(map(min, pairs)) < 0:
            raise ValueError(f"{what} must be {self.rank} pairs of numbers >= 0, not {given!r}")
        return pairs[0] if self.rank == 1 else pairs


class ZeroPadding2D(_Spatial):
    """Puts zeros around images."""

    rank = 2

    def __init__(self, padding: Any = (1, 1), data_format: Any = None, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self.padding = self._margins(padding, "padding")

    def call(self, inputs: Any) -> Any:
        return arrays.padded(inputs, self.padding if self.rank > 1 else [self.padding], self._start)


class Cropping2D(_Spatial):
    """Cuts the edges off images."""

    rank = 2

    def __init__(
        self, cropping: Any = ((0, 0), (0, 0)), data_format: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(data_format, **kwargs)
        self.cropping = self._margins(cropping, "cropping")

    def call(self, inputs: Any) -> Any:
        pairs = self.cropping if self.rank > 1 else [self.cropping]
        for size, pair in zip(inputs.shape.as_list()[self._start :], pairs, strict=False):
            if size is not None and sum(pair) >= size:
                raise ValueError(f"Cropping {self.cropping} leaves nothing of {inputs.shape}")
        cuts = [slice(before, -after or None) for before, after in pairs]
        return inputs[(*[slice(None)] * self._start, *cuts)]


class ZeroPadding1D(ZeroPadding2D):
    """Puts zeros before and after sequences."""

    rank = 1

    def __init__(self, padding: Any = 1, **kwargs: Any) -> None:
        super().__init__(padding, kwargs.pop("data_format", "channels_last"), **kwargs)


class ZeroPadding3D(ZeroPadding2D):
    """Puts zeros around volumes."""

    rank = 3
    __init__ = with_defaults(ZeroPadding2D.__init__, padding=(1, 1, 1))


class Cropping1D(Cropping2D):
    """Cuts the ends off sequences."""

    rank = 1

    def __init__(self, cropping: Any = (1, 1), **kwargs: Any) -> None:
        super().__init__(cropping, "channels_last", **kwargs)


class Cropping3D(Cropping2D):
    """Cuts the edges off volumes."""

    rank = 3
    __init__ = with_defaults(Cropping2D.__init__, cropping=((1, 1),) * 3)


class UpSampling1D(_Spatial):
    """Repeats each step `size` times."""

    rank = 1

    def __init__(self, size: int = 2, **kwargs: Any) -> None:
        super().__init__("channels_last", **kwargs)
        self.size = int(size)

    def call(self, inputs: Any) -> Any:
        return arrays.repeat_elements(inputs, self.size, 1)


class UpSampling2D(_Spatial):
    """Makes images larger by whole factors."""

    rank = 2

    def __init__(
        self,
        size: Any = (2, 2),
        data_format: str | None = None,
        interpolation: str = "nearest",
        **kwargs: Any,
    ) -> None:
        super().__init__(data_format, **kwargs)
        self.size = per_axis(size, 2, "size")
        self.interpolation = arrays.checked_interpolation(interpolation)

    def call(self, inputs: Any) -> Any:
        height, width = self.size
        return arrays.resize_images(inputs, height, width, self.data_format, self.interpolation)


class UpSampling3D(_Spatial):
    """Makes volumes larger by whole factors."""

    rank = 3

    def __init__(self, size: Any = (2, 2, 2), data_format: Any = None, **kwargs: Any) -> None:
        super().__init__(data_format, **kwargs)
        self.size = per_axis(size, 3, "size")

    def call(self, inputs: Any) -> Any:
        return arrays.enlarged(inputs, self.size, self._start)
