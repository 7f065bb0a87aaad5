"""What goes with a SavedModel: its files, and the options for saving and loading."""

import os
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.tracking import Trackable

__all__ = ["Asset", "LoadOptions", "SaveOptions"]


class Asset(Trackable):
    """A file that is copied into a SavedModel. `asset_path` then names the copy."""

    def __init__(self, path: Any) -> None:
        with ops.init_scope():
            path = os.fspath(path) if isinstance(path, os.PathLike) else path
            self.asset_path = ops.convert_to_tensor(path, dtypes.string, "asset_path")


ops.register_tensor_conversion_function(
    Asset, lambda asset, dtype=None, name=None, as_ref=False: asset.asset_path
)


def _refuse(**options: Any) -> None:
    if given := [name for name, value in options.items() if value]:
        raise ValueError(f"numbatf does not take {', '.join(given)}")


class SaveOptions:
    """`extra_tags` join the tag "serve". The options for devices and for debugging are hints."""

    def __init__(
        self,
        namespace_whitelist: Any = None,
        save_debug_info: bool = False,
        function_aliases: Any = None,
        experimental_debug_stripper: bool = False,
        experimental_io_device: str | None = None,
        experimental_variable_policy: Any = None,
        experimental_custom_gradients: bool = True,
        experimental_image_format: bool = False,
        experimental_skip_saver: bool = False,
        experimental_sharding_callback: Any = None,
        extra_tags: Any = None,
    ) -> None:
        _refuse(
            function_aliases=function_aliases, experimental_image_format=experimental_image_format
        )
        self.experimental_io_device, self.extra_tags = experimental_io_device, extra_tags
        self.experimental_custom_gradients = experimental_custom_gradients


class LoadOptions:
    """The options for devices are hints."""

    def __init__(
        self,
        allow_partial_checkpoint: bool = False,
        experimental_io_device: str | None = None,
        experimental_skip_checkpoint: bool = False,
        experimental_variable_policy: Any = None,
        experimental_load_function_aliases: bool = False,
    ) -> None:
        _refuse(
            allow_partial_checkpoint=allow_partial_checkpoint,
            experimental_skip_checkpoint=experimental_skip_checkpoint,
            experimental_load_function_aliases=experimental_load_function_aliases,
        )
        self.experimental_io_device = experimental_io_device
