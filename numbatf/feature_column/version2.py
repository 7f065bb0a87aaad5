"""The functions whose signatures TensorFlow 2 changed.

`use_safe_embedding_lookup` is a hint: invalid ids and empty rows are always dealt with.
"""

from collections.abc import Sequence
from typing import Any

from numbatf.feature_column import describing
from numbatf.feature_column.base import Categorical, Column
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType


def categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    dtype: DType = dtypes.string,
    default_value: int | None = None,
    num_oov_buckets: int = 0,
    file_format: str | None = None,
) -> Categorical:
    """Line numbers in a file as ids. Other values are hashed to further ids, or get the default."""
    if file_format is not None:
        raise ValueError(f"A vocabulary must be a text file, not {file_format!r}")
    return describing.categorical_column_with_vocabulary_file(
        key, vocabulary_file, vocabulary_size, num_oov_buckets, default_value, dtype
    )


def embedding_column(
    categorical_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
    use_safe_embedding_lookup: bool = True,
) -> Column:
    """A learned vector for each id. An example's are combined by "sum", "mean" or "sqrtn"."""
    return describing.embedding_column(**_without_hint(locals()))


def shared_embeddings(
    categorical_columns: Sequence[Any],
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    shared_embedding_collection_name: str | None = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
    use_safe_embedding_lookup: bool = True,
) -> Sequence[Column]:
    """An `embedding_column` for each of the columns, all with one table."""
    return describing.shared_embedding_columns(**_without_hint(locals()))


def _without_hint(arguments: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in arguments.items() if key != "use_safe_embedding_lookup"}
