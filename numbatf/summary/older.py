"""The summaries from before TensorFlow 1.0, whose tags are tensors that no scope changes."""

from collections.abc import Sequence
from typing import Any

from numbatf.graph.scopes import GraphKeys
from numbatf.graph.tensor import Tensor
from numbatf.summary import encoding
from numbatf.summary.functions import Collections, collected, merge, merge_all
from numbatf.summary.writers import FileWriter

__all__ = [
    "audio_summary",
    "histogram_summary",
    "image_summary",
    "merge_all_summaries",
    "merge_summary",
    "scalar_summary",
]

SummaryWriter = FileWriter


def scalar_summary(
    tags: Any, values: Any, collections: Collections = None, name: str | None = None
) -> Tensor:
    """`tf.summary.scalar`, for one tag and value, or for tensors of them."""
    return collected(encoding.SCALAR(tags, values, name=name), collections)


def histogram_summary(
    tag: Any, values: Any, collections: Collections = None, name: str | None = None
) -> Tensor:
    """The older form of `tf.summary.histogram`."""
    return collected(encoding.HISTOGRAM(tag, values, name=name), collections)


def image_summary(
    tag: Any,
    tensor: Any,
    max_images: int = 3,
    collections: Collections = None,
    name: str | None = None,
) -> Tensor:
    """The older form of `tf.summary.image`."""
    return collected(encoding.IMAGE(tag, tensor, max_images=max_images, name=name), collections)


def audio_summary(
    tag: Any,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Collections = None,
    name: str | None = None,
) -> Tensor:
    """The older form of `tf.summary.audio`."""
    name = name or "AudioSummary"
    summary = encoding.AUDIO(tag, tensor, sample_rate, max_outputs=max_outputs, name=name)
    return collected(summary, collections)


def merge_summary(
    inputs: Sequence[Any], collections: Collections = None, name: str | None = None
) -> Tensor:
    """The older name of `tf.summary.merge`."""
    return merge(inputs, collections, name)


def merge_all_summaries(key: str = GraphKeys.SUMMARIES) -> Tensor | None:
    """The older name of `tf.summary.merge_all`."""
    return merge_all(key)
