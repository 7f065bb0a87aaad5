"""Layers that scale, resize and crop images [..., height, width, channels]."""

from typing import Any

from numbatf import ops
from numbatf.keras.backend.arrays import checked_interpolation
from numbatf.keras.layers.builtin import Builtin
from numbatf.keras.utils.images import middle_box
from numbatf.layers.core import choose
from numbatf.layers.specs import sizes_of
from numbatf.ops.pictures.resizing import resize_v2

__all__ = ["CenterCrop", "Rescaling", "Resizing"]


class Pictorial(Builtin):
    """A layer for one image or a batch of them, with the channels last."""

    def __init__(self, **kwargs: Any) -> None:
        if kwargs.pop("data_format", None) not in (None, "channels_last"):
            raise ValueError(f"{type(self).__name__} takes images with their channels last")
        kwargs.pop("rng_type", None)  # a hint
        super().__init__(**kwargs)

    def _images(self, inputs: Any) -> Any:
        images = self._computable(inputs)
        if images.shape.ndims not in (3, 4):
            raise ValueError(f"Layer {self.name} takes images of rank 3 or 4, not {images.shape}")
        return images


def cropped(images: Any, top: Any, left: Any, height: Any, width: Any) -> Any:
    """The same part of each image."""
    *front, _, _, channels = sizes_of(images)
    return ops.slice(images, [0] * len(front) + [top, left, 0], [*front, height, width, channels])


def fitted(images: Any, height: int, width: int, interpolation: str = "bilinear") -> Any:
    """The largest middle part that has the new proportions, resized."""
    rows, columns = sizes_of(images)[-3:-1]
    least = ops.minimum if ops.is_tensor(rows) or ops.is_tensor(columns) else min
    part = cropped(images, *middle_box(rows, columns, height, width, least))
    return ops.cast(resize_v2(part, [height, width], interpolation), images.dtype)


class Rescaling(Builtin):
    """`inputs * scale + offset`."""

    def __init__(self, scale: Any, offset: Any = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale, self.offset = scale, offset

    def call(self, inputs: Any) -> Any:
        inputs, scale, offset = map(self._computable, (inputs, self.scale, self.offset))
        return inputs * scale + offset


class Resizing(Pictorial):
    """Resizes images. With `crop_to_aspect_ratio` it cuts them first, so as not to distort them."""

    def __init__(
        self,
        height: int,
        width: int,
        interpolation: str = "bilinear",
        crop_to_aspect_ratio: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.height, self.width, self.crop_to_aspect_ratio = height, width, crop_to_aspect_ratio
        self.interpolation = checked_interpolation(interpolation)

    def call(self, inputs: Any) -> Any:
        images = self._images(inputs)
        if self.crop_to_aspect_ratio:
            return fitted(images, self.height, self.width, self.interpolation)
        return self._computable(resize_v2(images, [self.height, self.width], self.interpolation))


class CenterCrop(Pictorial):
    """Cuts out the middle of images. Those that are too small are enlarged instead."""

    def __init__(self, height: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.height, self.width = height, width

    def _start(self, spare: Any) -> Any:
        """Where the part begins along an axis that has so many pixels to spare."""
        return spare // 2

    def _crop(self, inputs: Any) -> Any:
        images = self._images(inputs)
        height, width = sizes_of(images)[-3:-1]
        rows, columns = height - self.height, width - self.width
        return choose(
            (rows >= 0) & (columns >= 0),
            lambda: cropped(
                images, self._start(rows), self._start(columns), self.height, self.width
            ),
            lambda: fitted(images, self.height, self.width),
        )

    def call(self, inputs: Any) -> Any:
        return self._crop(inputs)
