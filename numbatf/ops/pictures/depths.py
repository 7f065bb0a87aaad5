"""Pixels as other dtypes. Floats run from 0 to 1, and integers from 0 to their largest."""

from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor


def convert_image_dtype(
    image: Any, dtype: Any, saturate: bool = False, name: str | None = None
) -> Tensor:
    """The same picture in `dtype`, scaled to its range. With `saturate`, what is outside clips."""
    image = ops.convert_to_tensor(image, name="image")
    old, new = image.dtype.base_dtype, dtypes.as_dtype(dtype).base_dtype
    if not new.is_floating and not new.is_integer:
        raise AttributeError(f"dtype must be a float or an integer, not {new.name}")
    if old is new:
        return ops.identity(image, name)
    cast = ops.saturate_cast if saturate else ops.cast
    with ops.name_scope(name, "convert_image", [image]) as scope:
        if new.is_floating:
            if old.is_floating:
                return ops.cast(image, new, scope)
            return ops.multiply(ops.cast(image, new), 1 / old.max, scope)
        if old.is_floating:
            return cast(image * (new.max + 0.5), new, scope)
        if old.max > new.max:
            return cast(image // ((int(old.max) + 1) // (int(new.max) + 1)), new, scope)
        return ops.multiply(cast(image, new), (int(new.max) + 1) // (int(old.max) + 1), scope)


def as_floats(image: Any, change: Callable[[Tensor], Tensor], saturate: bool = False) -> Tensor:
    """Applies `change` to the picture as floats, and gives the result the picture's dtype."""
    image = ops.convert_to_tensor(image, name="image")
    is_float = image.dtype.base_dtype in (dtypes.float16, dtypes.float32)
    floats = image if is_float else convert_image_dtype(image, dtypes.float32)
    return convert_image_dtype(change(floats), image.dtype, saturate)
