"""Keras's pools, over windows and over whole axes."""

from typing import Any

from numbatf import ops
from numbatf.keras.backend.arrays import first_spatial_axis, layout
from numbatf.keras.layers.builtin import Builtin, positive
from numbatf.layers import pools
from numbatf.layers.geometry import with_defaults
from numbatf.layers.specs import InputSpec

__all__ = [
    "AveragePooling1D",
    "AveragePooling2D",
    "AveragePooling3D",
    "AvgPool1D",
    "AvgPool2D",
    "AvgPool3D",
    "GlobalAveragePooling1D",
    "GlobalAveragePooling2D",
    "GlobalAveragePooling3D",
    "GlobalAvgPool1D",
    "GlobalAvgPool2D",
    "GlobalAvgPool3D",
    "GlobalMaxPool1D",
    "GlobalMaxPool2D",
    "GlobalMaxPool3D",
    "GlobalMaxPooling1D",
    "GlobalMaxPooling2D",
    "GlobalMaxPooling3D",
    "MaxPool1D",
    "MaxPool2D",
    "MaxPool3D",
    "MaxPooling1D",
    "MaxPooling2D",
    "MaxPooling3D",
]


class _Pooling(pools.Pooling, Builtin):
    def __init__(
        self,
        pool_size: Any = 2,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        strides = pool_size if strides is None else strides
        super().__init__(pool_size, strides, padding, layout(data_format), **kwargs)
        positive(min(self.pool_size + self.strides), "Each of pool_size and strides")


class _MaxPooling(_Pooling, pools.MaxPooling):
    """The largest element of each window."""


class _AveragePooling(_Pooling, pools.AveragePooling):
    """The mean of each window."""


class _Global(Builtin):
    rank: int
    _reduce: Any

    def __init__(
        self, data_format: str | None = None, keepdims: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.data_format, self.keepdims = layout(data_format), keepdims
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def call(self, inputs: Any) -> Any:
        start = first_spatial_axis(self.data_format)
        return self._reduce(inputs, list(range(start, start + self.rank)), self.keepdims)


class _GlobalMax(_Global):
    _reduce = staticmethod(ops.reduce_max)


class _GlobalAverage(_Global):
    _reduce = staticmethod(ops.reduce_mean)


class MaxPooling1D(_MaxPooling):
    """The maximum of each window of sequences."""

    rank = 1
    __init__ = with_defaults(_Pooling.__init__, data_format="channels_last")


class MaxPooling2D(_MaxPooling):
    """The maximum of each window of images."""

    rank = 2


class MaxPooling3D(_MaxPooling):
    """The maximum of each window of volumes."""

    rank = 3


class AveragePooling1D(_AveragePooling):
    """The mean of each window of sequences."""

    rank = 1
    __init__ = with_defaults(_Pooling.__init__, data_format="channels_last")


class AveragePooling2D(_AveragePooling):
    """The mean of each window of images."""

    rank = 2


class AveragePooling3D(_AveragePooling):
    """The mean of each window of volumes."""

    rank = 3


class GlobalMaxPooling1D(_GlobalMax):
    """The maximum of each channel of sequences."""

    rank = 1
    __init__ = with_defaults(_Global.__init__, data_format="channels_last")


class GlobalMaxPooling2D(_GlobalMax):
    """The maximum of each channel of images."""

    rank = 2


class GlobalMaxPooling3D(_GlobalMax):
    """The maximum of each channel of volumes."""

    rank = 3


class GlobalAveragePooling1D(_GlobalAverage):
    """The mean of each channel of sequences."""

    rank = 1
    __init__ = with_defaults(_Global.__init__, data_format="channels_last")
    supports_masking = True

    def call(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None:
            return super().call(inputs)
        axis = first_spatial_axis(self.data_format)
        shares = ops.expand_dims(ops.cast(mask, inputs.dtype), 3 - axis)
        total, count = (ops.reduce_sum(x, axis, self.keepdims) for x in (inputs * shares, shares))
        return total / count

    def compute_mask(self, inputs: Any, mask: Any = None) -> None:
        return None


class GlobalAveragePooling2D(_GlobalAverage):
    """The mean of each channel of images."""

    rank = 2


class GlobalAveragePooling3D(_GlobalAverage):
    """The mean of each channel of volumes."""

    rank = 3


MaxPool1D, AvgPool1D = MaxPooling1D, AveragePooling1D
MaxPool2D, AvgPool2D = MaxPooling2D, AveragePooling2D
MaxPool3D, AvgPool3D = MaxPooling3D, AveragePooling3D
GlobalMaxPool1D, GlobalAvgPool1D = GlobalMaxPooling1D, GlobalAveragePooling1D
GlobalMaxPool2D, GlobalAvgPool2D = GlobalMaxPooling2D, GlobalAveragePooling2D
GlobalMaxPool3D, GlobalAvgPool3D = GlobalMaxPooling3D, GlobalAveragePooling3D
