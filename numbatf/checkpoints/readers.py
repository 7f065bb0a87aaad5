"""Reading a checkpoint's tensors by name, with no graph."""

import os
import re
from typing import Any

from numbatf.checkpoints import state
from numbatf.formats import bundles, messages, slice_tables, slices
from numbatf.graph import errors
from numbatf.graph.dtypes import DType
from numbatf.support import disk
from numbatf.support.text import as_text

__all__ = ["NewCheckpointReader", "list_variables", "load_checkpoint", "load_variable"]


def open_checkpoint(path: Any) -> slices.Source:
    """The checkpoint at `path`, in whichever format it is."""
    path = disk.local(path)
    if os.path.exists(bundles.index_path(path)):
        return bundles.Bundle(path)
    prefix = re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", path)
    if os.path.exists(bundles.index_path(prefix)):
        message = f"{path} is only one file of a checkpoint. Pass their common prefix, {prefix}"
        raise errors.DataLossError(None, None, message)
    if os.path.isdir(path):
        message = f"{path} is a folder. Pass what tf.train.latest_checkpoint gives for it"
        raise errors.DataLossError(None, None, message)
    if paths := state.matches(path):
        return slice_tables.SliceTables(path, paths)
    message = f"Failed to find any matching files for {path}: there is no such checkpoint"
    raise errors.NotFoundError(None, None, message)


class CheckpointReader:
    """The tensors of a checkpoint. Each is read from disk when it is asked for."""

    def __init__(self, filename: Any) -> None:
        self._source = open_checkpoint(filename)

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        """Whether there is a tensor of this name."""
        return as_text(tensor_str) in self._source.entries

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        """The value of a tensor."""
        array = self._source.read(as_text(tensor_str))
        return array if array.ndim else array[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        """Each tensor's shape, by name."""
        return {name: list(entry.shape) for name, entry in self._source.entries.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        """Each tensor's type, by name."""
        return {name: entry.dtype for name, entry in self._source.entries.items()}

    def debug_string(self) -> bytes:
        """A line for each tensor, with its name, type and shape."""
        types = messages.TensorProto.DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_number
        return "".join(
            f"{name} ({types[dtype.as_datatype_enum].name}) [{','.join(map(str, shape))}]\n"
            for name, (dtype, shape, _) in sorted(self._source.entries.items())
        ).encode()


def NewCheckpointReader(filepattern: Any) -> CheckpointReader:
    """A reader of the checkpoint at the path that `Saver.save` returned."""
    return CheckpointReader(filepattern)


def resolve(ckpt_dir_or_file: Any) -> str:
    """The path of a checkpoint, given that or a folder whose latest one is meant."""
    path = disk.local(ckpt_dir_or_file)
    found = state.latest_checkpoint(path) if os.path.isdir(path) else path
    if found is None:
        raise ValueError(f"Couldn't find 'checkpoint' file or checkpoints in the folder {path}")
    return found


def load_checkpoint(ckpt_dir_or_file: Any) -> CheckpointReader:
    """A reader of a checkpoint, or of the latest one in a folder."""
    return CheckpointReader(resolve(ckpt_dir_or_file))


def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    """The value of one tensor of a checkpoint."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    """The name and shape of each tensor of a checkpoint, sorted."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())
