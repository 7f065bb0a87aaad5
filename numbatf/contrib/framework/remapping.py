"""Initializers that take a matrix from a checkpoint whose vocabulary was a different one.

They read their files when the variable is made. `max_rows_in_memory` is only a hint.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf import gfile, ops, train
from numbatf.graph import dtypes

__all__ = [
    "load_and_remap_matrix_initializer",
    "load_embedding_initializer",
    "load_linear_multiclass_bias_initializer",
    "load_variable_slot_initializer",
]

Initializer = Callable[..., Any]


def read_vocabulary(path: Any, size: int = -1) -> list[str]:
    """The first `size` lines of a file, or all. None may be empty."""
    with gfile.GFile(path, "rb") as file:
        lines = file.read().decode("utf-8-sig").replace("\r\n", "\n").rstrip("\n").split("\n")
    keys = lines if size < 0 else lines[:size]
    if len(keys) < size or "" in keys:
        raise ValueError(
            f"{path} needs a key on each line, but has none on line {[*keys, ''].index('') + 1}"
        )
    return keys


def _old_places(
    old_file: Any, new_file: Any, size: int, buckets: int, old_size: int = -1
) -> np.ndarray:
    """For each of the new ids and buckets, the old id, or -1."""
    if bool(old_file) != bool(new_file):
        raise ValueError("Give both the old and the new vocabulary file of an axis, or neither")
    places: Any = range(size)
    if new_file:
        old = {key: at for at, key in enumerate(read_vocabulary(old_file, old_size))}
        places = (old.get(key, -1) for key in read_vocabulary(new_file, size))
    return np.array([*places, *[-1] * buckets], np.int64)


def load_and_remap_matrix_initializer(
    ckpt_path: Any,
    old_tensor_name: str,
    new_row_vocab_size: int,
    new_col_vocab_size: int,
    old_row_vocab_size: int = -1,
    old_row_vocab_file: Any = None,
    new_row_vocab_file: Any = None,
    old_col_vocab_file: Any = None,
    new_col_vocab_file: Any = None,
    num_row_oov_buckets: int = 0,
    num_col_oov_buckets: int = 0,
    initializer: Initializer | None = None,
    max_rows_in_memory: int = -1,
) -> Initializer:
    """Moves each old row and column to its key's new place. `initializer`, or 0, fills the rest."""
    fill = initializer or ops.zeros_initializer()
    if not callable(fill):
        raise TypeError(f"An initializer must be callable, but got {initializer!r}")

    def remapped(shape: Any, dtype: Any = dtypes.float32, partition_info: Any = None) -> Any:
        if (
            not (new_row_vocab_file or new_col_vocab_file)
            or min(num_row_oov_buckets, num_col_oov_buckets) < 0
        ):
            raise ValueError("Remapping needs vocabulary files, and bucket counts of 0 or more")
        rows = _old_places(
            old_row_vocab_file,
            new_row_vocab_file,
            new_row_vocab_size,
            num_row_oov_buckets,
            old_row_vocab_size,
        )
        columns = _old_places(
            old_col_vocab_file, new_col_vocab_file, new_col_vocab_size, num_col_oov_buckets
        )
        start = 0 if partition_info is None else partition_info.var_offset[0]
        if len(shape) != 2 or start + shape[0] > len(rows) or shape[1] != len(columns):
            raise ValueError(f"Shape {shape} does not fit {len(rows)} rows of {len(columns)}")
        rows, old = rows[start : start + shape[0]], train.load_variable(ckpt_path, old_tensor_name)
        if old.ndim != 2 or rows.max() >= old.shape[0] or columns.max() >= old.shape[1]:
            raise ValueError(f"{old_tensor_name} has shape {old.shape}, too small for its keys")
        loaded = ops.constant(old[np.ix_(rows, columns)], dtype)
        known = ops.constant(rows[:, None] >= 0) & ops.constant(columns >= 0)
        return ops.where(known, loaded, ops.cast(fill(shape), dtype))

    return remapped


def load_embedding_initializer(
    ckpt_path: Any,
    embedding_tensor_name: str,
    new_vocab_size: int,
    embedding_dim: int,
    old_vocab_file: Any,
    new_vocab_file: Any,
    old_vocab_size: int = -1,
    num_oov_buckets: int = 0,
    initializer: Initializer | None = None,
    max_rows_in_memory: int = -1,
) -> Initializer:
    """Old words keep their embeddings. New ones get random ones, unless `initializer` is given."""
    return load_and_remap_matrix_initializer(
        ckpt_path,
        embedding_tensor_name,
        new_vocab_size,
        embedding_dim,
        old_vocab_size,
        old_vocab_file,
        new_vocab_file,
        num_row_oov_buckets=num_oov_buckets,
        initializer=initializer or ops.truncated_normal_initializer(stddev=embedding_dim**-0.5),
    )


def load_linear_multiclass_bias_initializer(
    ckpt_path: Any,
    bias_tensor_name: str,
    new_class_vocab_size: int,
    old_class_vocab_file: Any,
    new_class_vocab_file: Any,
    num_class_oov_buckets: int = 0,
    initializer: Initializer | None = None,
    max_rows_in_memory: int = -1,
) -> Initializer:
    """Old classes keep their biases, which are a matrix of one column."""
    files = old_class_vocab_file, new_class_vocab_file
    return load_embedding_initializer(
        ckpt_path,
        bias_tensor_name,
        new_class_vocab_size,
        1,
        *files,
        -1,
        num_class_oov_buckets,
        initializer or ops.zeros_initializer(),
    )


def load_variable_slot_initializer(
    ckpt_path: Any,
    old_tensor_name: str,
    primary_partition_info: Any,
    new_row_vocab_size: int,
    new_col_vocab_size: int,
    old_row_vocab_file: Any = None,
    new_row_vocab_file: Any = None,
    old_col_vocab_file: Any = None,
    new_col_vocab_file: Any = None,
    num_row_oov_buckets: int = 0,
    num_col_oov_buckets: int = 0,
    initializer: Initializer | None = None,
    max_rows_in_memory: int = -1,
) -> Initializer:
    """The same remapping for an optimizer's slot, which is the part that its variable is."""
    options = dict(locals())
    part = options.pop("primary_partition_info")
    remapped = load_and_remap_matrix_initializer(**options)
    return lambda shape, dtype=dtypes.float32, partition_info=None: remapped(shape, dtype, part)
