"""The ops that write and read checkpoints.

Each tensor has a name and a spec. The spec is empty for a whole tensor, and for a slice it gives
the whole shape and the slice's place, as in "4 3 0,2:-".
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from numbatf.checkpoints import state
from numbatf.checkpoints.readers import open_checkpoint
from numbatf.compiler.lower import RunContext
from numbatf.formats import bundles, slice_tables, slices
from numbatf.formats.slices import Piece
from numbatf.graph import errors, sizes
from numbatf.graph.context import Context
from numbatf.graph.dtypes import DType
from numbatf.graph.record import Op
from numbatf.graph.tensor import Tensor
from numbatf.support import disk, files


def _op(name: str, signature: str, **attrs: object) -> Op:
    return Op(name, signature, attrs=attrs, stateful=True).no_gradient()


_NAMED = "prefix: string, tensor_names: string, shape_and_slices: string"
SAVE = _op("SaveV2", f"{_NAMED}, tensors: **dtypes ->")
SAVE_SLICES = _op("SaveSlices", f"{_NAMED}, data: **T ->")
RESTORE = _op("RestoreV2", f"{_NAMED} -> **dtypes", dtypes=...)
RESTORE_SLICE = _op("RestoreSlice", f"{_NAMED} -> dt", dt=..., preferred_shard=-1)
SAVE.only_borrows = SAVE_SLICES.only_borrows = RESTORE.gives_away = True
MERGE = _op(
    "MergeV2Checkpoints",
    "checkpoint_prefixes: string, destination_prefix: string ->",
    delete_old_dirs=True,
)
SHARD_NAME = _op("ShardedFilename", "basename: string, shard: int32, num_shards: int32 -> string")
SHARD_PATTERN = _op("ShardedFilespec", "basename: string, num_shards: int32 -> string")
SHARD_NAME.shape(lambda *inputs: ())
SHARD_NAME.host(lambda base, *numbers: _scalar(base.item() + b"-%05d-of-%05d" % numbers))
SHARD_PATTERN.shape(lambda *inputs: ())
SHARD_PATTERN.host(lambda base, count: _scalar(base.item() + b"-?????-of-%05d" % count))


def _scalar(text: bytes) -> np.ndarray:
    return np.array(text, object)


def _texts(array: np.ndarray) -> list[str]:
    return [item.decode() for item in array.flat]


@contextmanager
def _blaming(context: Context) -> Iterator[None]:
    """Lets an error from the files name the op, and so the line that made the Saver."""
    try:
        yield
    except errors.OpError as error:
        error.op = context.op
        raise


def _writable(prefix: np.ndarray) -> str:
    """The path. Its folder is made if need be, but not the folders above that."""
    path = disk.local(prefix.item())
    files.mkdir(os.path.dirname(path) or os.curdir)
    return path


def _pieces(
    names: np.ndarray, specs: np.ndarray, arrays: Sequence[np.ndarray], context: Context
) -> Iterator[Piece]:
    if not names.size == specs.size == len(arrays):
        raise ValueError(f"{len(arrays)} tensors have {names.size} names and {specs.size} slices")
    seen: dict[str, tuple[DType, slices.Sizes, list[slices.Region]]] = {}
    inputs = context.op.inputs[3:]
    for name, spec, array, tensor in zip(_texts(names), _texts(specs), arrays, inputs, strict=True):
        shape, region = (
            slices.parse_spec(spec) if spec else (array.shape, slices.whole(array.shape))
        )
        piece = Piece(name, tensor.dtype.base_dtype, shape, region, array)
        if slices.shape_of(region, shape) != array.shape:
            raise ValueError(f"{name} has the shape {list(array.shape)}, unlike its slice {spec}")
        dtype, full, regions = seen.setdefault(name, (piece.dtype, shape, []))
        is_clash = regions and (region in regions or not spec or slices.whole(shape) in regions)
        if not name or name[0] == "\0" or is_clash or (dtype, full) != (piece.dtype, shape):
            raise ValueError(f"the name {name!r} is empty, or is given to two tensors")
        regions.append(slices.whole(shape) if array.shape == shape else region)
        yield piece


@SAVE.host
def _(
    prefix: np.ndarray, names: np.ndarray, specs: np.ndarray, arrays: list, *, context: Context
) -> None:
    with _blaming(context):
        bundles.write(_writable(prefix), _pieces(names, specs, arrays, context))


@SAVE_SLICES.host
def _(
    prefix: np.ndarray, names: np.ndarray, specs: np.ndarray, arrays: list, *, context: Context
) -> None:
    with _blaming(context):
        path = _writable(prefix)
        slice_tables.write(path, _pieces(names, specs, arrays, context))
        # A bundle of the same name is older, but is what a restore would find.
        for hiding in filter(os.path.exists, [bundles.index_path(path), *bundles.data_paths(path)]):
            files.remove(hiding)


@MERGE.host
def _(parts: np.ndarray, prefix: np.ndarray, *, delete_old_dirs: bool, context: Context) -> None:
    with _blaming(context):
        path, sources = _writable(prefix), [bundles.Bundle(disk.local(part)) for part in parts.flat]
        pieces = (
            Piece(name, dtype, shape, region, source.saved(name, region))
            for source in sources
            for name, (dtype, shape, regions) in source.entries.items()
            for region in regions
        )
        bundles.write(path, pieces)
        for part in {source.path for source in sources} - {path}:
            state.remove_checkpoint(part)
            if delete_old_dirs:
                with suppress(OSError):  # it holds other files, or the next part
                    os.rmdir(os.path.dirname(part))


def _declared(context: RunContext) -> list[tuple[DType, Any]]:
    """For each output, its dtype and the shape of the one variable that takes it, or else None."""
    if _declared not in context.kept:
        context.kept[_declared] = [
            (y.dtype, users[0].inputs[0].sizes if [x.type for x in users] == ["Assign"] else None)
            for y in context.op.outputs
            for users in [y.consumers()]
        ]
    return context.kept[_declared]


def _restore(
    prefix: np.ndarray, names: np.ndarray, specs: np.ndarray, *, context: RunContext
) -> list[np.ndarray]:
    """All is checked, and then all is read, before any variable can be given a value."""
    outputs = context.op.outputs
    if not names.size == specs.size == len(outputs):
        raise ValueError(f"{len(outputs)} types have {names.size} names and {specs.size} slices")
    with _blaming(context):
        source, wanted = open_checkpoint(prefix.item()), _texts(names)
        regions = [
            # An entry that is just what the graph declares needs no closer look.
            None
            if not spec and source.entries.get(name, ())[:2] == declared
            else _checked_region(source, name, spec, output)
            for name, spec, output, declared in zip(
                wanted, _texts(specs), outputs, _declared(context), strict=True
            )
        ]
        return source.read_each(wanted, regions)


RESTORE.host(_restore)
RESTORE_SLICE.host(lambda *inputs, context: _restore(*inputs, context=context)[0])


def _checked_region(
    source: slices.Source, name: str, spec: str, output: Tensor
) -> slices.Region | None:
    """The region to read (None for all), if it suits the output and the variables that take it."""
    dtype, shape, _ = source.entry(name)
    found = f"In the checkpoint {source.path}, {name} has"
    if dtype is not output.dtype:
        raise ValueError(f"{found} the type {dtype.name}, but the graph needs {output.dtype.name}")
    full, region = slices.parse_spec(spec) if spec else (shape, None)
    if full != shape:
        raise ValueError(f"{found} the shape {list(shape)}, but the graph needs {list(full)}")
    part = shape if region is None else slices.shape_of(region, shape)
    for user in output.consumers():
        if user.type == "Assign" and user.attrs["validate_shape"]:
            needed = user.inputs[0].sizes
            fits = needed == part or sizes.compatible(needed, part)
        elif user.type == "Reshape":
            needed = user.outputs[0].sizes
            fits = sizes.product(needed) in (None, sizes.product(part))
        else:
            continue
        if not fits:
            raise ValueError(
                f"{found} the shape {list(part)}, but the graph needs {list(needed or ())}. "
                "Was it saved from a model of other sizes?"
            )
    return region
