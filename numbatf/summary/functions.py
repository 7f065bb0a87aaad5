"""The functions that add summaries to a graph."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.formats import messages
from numbatf.graph import dtypes
from numbatf.graph.convert import dtype_within
from numbatf.graph.record import Op
from numbatf.graph.scopes import GraphKeys
from numbatf.graph.tensor import Tensor
from numbatf.summary import encoding

__all__ = [
    "all_v2_summary_ops",
    "audio",
    "get_summary_description",
    "histogram",
    "image",
    "merge",
    "merge_all",
    "scalar",
    "tensor_summary",
    "text",
]

Collections = Sequence[str] | None


def _cleaned(name: str) -> str:
    """A tag is also an op's name, so that of a variable, such as "w:0", becomes "w_0"."""
    return re.sub(r"[^-/\w.]", "_", name).lstrip("/")


def _as_floats(values: Any) -> Any:
    """As in TensorFlow, numbers that are not yet a tensor become float32, even those of uint8."""
    return values if dtype_within(values) is not None else np.asarray(values, np.float32)


def _add(
    op: Op, name: str, family: str | None, collections: Collections, *inputs: Any, **attrs: int
) -> Tensor:
    if any(most < 1 for most in attrs.values()):
        raise ValueError(f"max_outputs of the summary {name} must be at least 1")
    prefix = "" if family is None else f"{_cleaned(family)}/"
    with ops.name_scope(prefix + _cleaned(name), op.name, inputs) as scope:
        return collected(op(prefix + scope.rstrip("/"), *inputs, name=scope, **attrs), collections)


def collected(summary: Tensor, collections: Collections) -> Tensor:
    """Adds a summary to these collections, or else to the one that `merge_all` reads."""
    keys = [GraphKeys.SUMMARIES] if collections is None else collections
    summary.graph.add_to_collections(keys, summary)
    return summary


def scalar(
    name: str, tensor: Any, collections: Collections = None, family: str | None = None
) -> Tensor:
    """A summary of one number. TensorBoard shows those of one `family` together."""
    return _add(encoding.SCALAR, name, family, collections, tensor)


def histogram(
    name: str, values: Any, collections: Collections = None, family: str | None = None
) -> Tensor:
    """A summary of how the values are spread. They must all be finite."""
    return _add(encoding.HISTOGRAM, name, family, collections, _as_floats(values))


def image(
    name: str,
    tensor: Any,
    max_outputs: int = 3,
    collections: Collections = None,
    family: str | None = None,
) -> Tensor:
    """A summary of the first images of [batch, height, width, channels].

    Each image of floats is scaled to fill the range, and pixels that are not finite are red.
    """
    return _add(
        encoding.IMAGE, name, family, collections, _as_floats(tensor), max_images=max_outputs
    )


def audio(
    name: str,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Collections = None,
    family: str | None = None,
) -> Tensor:
    """A summary of the first clips of [batch, frames, optional channels], from -1 to 1."""
    inputs = tensor, sample_rate
    return _add(encoding.AUDIO, name, family, collections, *inputs, max_outputs=max_outputs)


def tensor_summary(
    name: str,
    tensor: Any,
    summary_description: str | None = None,
    collections: Collections = None,
    summary_metadata: Any = None,
    family: str | None = None,
    display_name: str | None = None,
) -> Tensor:
    """A summary of a whole tensor. `summary_metadata` names the plugin that is to show it."""
    metadata = messages.SummaryMetadata()
    if summary_metadata is not None:
        metadata.MergeFrom(messages.accept(summary_metadata, "SummaryMetadata", "summary_metadata"))
    labels = {"summary_description": summary_description, "display_name": display_name}
    metadata.MergeFrom(messages.SummaryMetadata(**labels))
    return _add(encoding.TENSOR, name, family, collections, tensor, metadata.SerializeToString())


def text(name: str, tensor: Any, collections: Collections = None) -> Tensor:
    """A summary of strings, which TensorBoard shows as Markdown, in a table if need be."""
    tensor = ops.convert_to_tensor(tensor)
    if tensor.dtype.base_dtype is not dtypes.string:
        raise ValueError(f"A text summary takes strings, but {tensor.name} is {tensor.dtype.name}")
    metadata = messages.SummaryMetadata(plugin_data={"plugin_name": "text"})
    return tensor_summary(name, tensor, None, collections, metadata)


def merge(
    inputs: Sequence[Any], collections: Collections = None, name: str | None = None
) -> Tensor:
    """One summary with all the values of several. Their tags must differ."""
    if isinstance(inputs, list | tuple) and not inputs:
        raise ValueError("There are no summaries to merge")
    name = name and _cleaned(name)
    with ops.name_scope(name, "Merge", inputs if isinstance(inputs, list | tuple) else ()):
        merged = encoding.MERGE(inputs, name=name)
    merged.graph.add_to_collections(collections or (), merged)
    return merged


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """The merge of the summaries in a collection, or None if it has none."""
    summaries = ops.get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


def all_v2_summary_ops() -> list[Any]:
    """The graph's summary ops that write to a file themselves, as those of TensorFlow 2 do."""
    return ops.get_collection("_SUMMARY_V2")


def get_summary_description(node_def: Any) -> Any:
    """The SummaryDescription in the NodeDef of a TensorSummary op."""
    from google.protobuf import json_format

    if node_def.op != "TensorSummary":
        raise ValueError(f"Only a TensorSummary has a description, not a {node_def.op}")
    return json_format.Parse(node_def.attr["description"].s, messages.SummaryDescription())
