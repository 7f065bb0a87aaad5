"""The ops that turn tensors into serialized Summary messages."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from numbatf.formats import messages, tensors
from numbatf.graph import dtypes
from numbatf.graph.context import Context
from numbatf.graph.record import Op
from numbatf.ops.sound.files import wav_of
from numbatf_kernels.cpu import histogram

_RED = np.array([255, 0, 0, 255], np.uint8)
_PIXELS = frozenset({dtypes.uint8, dtypes.float16, dtypes.float32, dtypes.float64})


def _op(name: str, inputs: str, **options: Any) -> Callable[[Callable[..., Any]], Op]:
    def define(rule: Callable[..., Any]) -> Op:
        op = Op(name, f"{inputs} -> string", **options).no_gradient()
        op.shape(lambda *inputs: ())
        op.host(rule)
        op.only_reports = True
        return op

    return define


def _summary(values: Iterable[dict[str, Any]]) -> np.ndarray:
    return np.array(messages.Summary(value=list(values)).SerializeToString(), object)


def _tag(tag: np.ndarray) -> str:
    if tag.ndim:
        raise ValueError(f"the tag must be a scalar, but has the shape {list(tag.shape)}")
    return tag.item().decode()


def _numbered(tag: np.ndarray, kind: str, batch: np.ndarray, most: int) -> list[tuple[str, Any]]:
    """The first examples of a batch, each with its own tag."""
    start = f"{_tag(tag)}/{kind}"
    return [(f"{start}/{at}" if most > 1 else start, x) for at, x in enumerate(batch[:most])]


@_op("ScalarSummary", "tags: string, values: T", T=dtypes.REALS)
def SCALAR(tags: np.ndarray, values: np.ndarray) -> np.ndarray:
    if tags.shape != values.shape:
        raise ValueError(
            f"tags and values not the same shape: {list(tags.shape)} != {list(values.shape)}. "
            "A scalar summary takes one number: reduce the tensor, or use a histogram"
        )
    pairs = zip(tags.flat, values.flat, strict=True)
    return _summary({"tag": tag, "simple_value": float(value)} for tag, value in pairs)


@_op("HistogramSummary", "tag: string, values: T", T=dtypes.REALS)
def HISTOGRAM(tag: np.ndarray, values: np.ndarray) -> np.ndarray:
    counts, (least, most, total, squares) = histogram.histogram(values)
    if not math.isfinite(total) and not np.isfinite(values).all():
        kind = "Nan" if np.isnan(values).any() else "Infinity"
        raise ValueError(f"{kind} in summary histogram for: {_tag(tag)}")
    # Of a run of empty buckets only the last is kept, which then spans them all.
    kept = counts > 0
    kept = np.append(kept[:-1] | kept[1:], True)
    buckets = {"bucket_limit": histogram.limits()[kept].tolist(), "bucket": counts[kept].tolist()}
    totals = {"min": least, "max": most, "num": values.size, "sum": total, "sum_squares": squares}
    return _summary([{"tag": _tag(tag), "histo": totals | buckets}])


@_op(
    "ImageSummary", "tag: string, tensor: T", attrs={"max_images": 3, "bad_color": _RED}, T=_PIXELS
)
def IMAGE(tag: np.ndarray, images: np.ndarray, *, max_images: int, bad_color: Any) -> np.ndarray:
    if images.ndim != 4 or images.shape[3] not in (1, 3, 4) or 0 in images.shape[1:]:
        raise ValueError(
            "Images must have the shape [batch, height, width, 1 or 3 or 4], and at least one "
            f"pixel, but have {list(images.shape)}"
        )
    size = dict(zip(("height", "width", "colorspace"), images.shape[1:], strict=True))
    return _summary(
        {"tag": own, "image": {**size, "encoded_image_string": _png(_as_bytes(x, bad_color))}}
        for own, x in _numbered(tag, "image", images, max_images)
    )


def _as_bytes(image: np.ndarray, bad_color: np.ndarray) -> np.ndarray:
    """Floats are scaled to fill the range. Zero is black, or grey if any value is negative."""
    if image.dtype == np.uint8:
        return image
    is_good = np.isfinite(image).all(axis=2, keepdims=True)
    image = np.where(is_good, image, 0)
    top, middle = (127, 128) if image.min() < 0 else (255, 0)
    with np.errstate(over="ignore", invalid="ignore"):
        reach = np.float32(abs(image).max())
        scale = image.dtype.type(top / reach if reach >= 1e-6 else 0)
        pixels = (image * scale + middle).astype(np.uint8)
    return np.where(is_good, pixels, bad_color[: image.shape[2]])


def _png(pixels: np.ndarray) -> bytes:
    from numbatf.ops.pictures import png  # and with it Pillow, which most programs never need

    return png.encode(pixels)


@_op(
    "AudioSummaryV2", "tag: string, tensor: float32, sample_rate: float32", attrs={"max_outputs": 3}
)
def AUDIO(tag: np.ndarray, clips: np.ndarray, rate: np.ndarray, *, max_outputs: int) -> np.ndarray:
    if clips.ndim not in (2, 3):
        raise ValueError(
            f"Audio must have the shape [batch, frames] or [batch, frames, channels], not "
            f"{list(clips.shape)}"
        )
    channels = clips.shape[2] if clips.ndim == 3 else 1
    if rate.ndim or not 0 < rate * channels < 2**31 or channels >= 2**15:
        raise ValueError(f"There is no WAV file with {channels} channels at sample_rate {rate}")
    about = {"sample_rate": float(rate), "num_channels": channels, "length_frames": clips.shape[1]}
    about["content_type"] = "audio/wav"
    return _summary(
        {"tag": own, "audio": {**about, "encoded_audio_string": wav_of(x, channels, float(rate))}}
        for own, x in _numbered(tag, "audio", clips, max_outputs)
    )


@_op("TensorSummaryV2", "tag: string, tensor: T, serialized_summary_metadata: string")
def TENSOR(tag: np.ndarray, x: np.ndarray, about: np.ndarray, *, context: Context) -> np.ndarray:
    dtype = context.op.inputs[1].dtype.base_dtype
    if dtype is dtypes.string:
        tensor = tensors.encode(x, dtype)
    else:
        shape, content = tensors.shape_proto(x.shape), x.tobytes()
        tensor = {"dtype": dtype.as_datatype_enum, "tensor_shape": shape, "tensor_content": content}
    metadata = parsed(messages.SummaryMetadata, about.item())
    return _summary([{"tag": _tag(tag), "tensor": tensor, "metadata": metadata}])


def parsed(kind: Any, data: bytes) -> Any:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise ValueError(f"Could not parse an input as a {kind.__name__}: {data[:40]!r}") from None


@_op("MergeSummary", "inputs: *string")
def MERGE(inputs: Sequence[np.ndarray]) -> np.ndarray:
    # Messages laid end to end are one message, with all their values.
    merged, seen = b"".join([part for item in inputs for part in item.flat]), set()
    for value in parsed(messages.Summary, merged).value:
        if value.tag and value.tag in seen:
            raise ValueError(f"Duplicate tag {value.tag} found in summary inputs")
        seen.add(value.tag)
    return np.array(merged, object)
