"""Non-max suppression: choosing the best boxes, without those that overlap a better one."""

from typing import Any, NamedTuple

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Static
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Size
from numbatf.graph.tensor import Tensor
from numbatf_kernels.arrays import running
from numbatf_kernels.codegen.simd import FLOAT32, INT32
from numbatf_kernels.cpu.boxes import suppress

__all__ = [
    "combined_non_max_suppression",
    "non_max_suppression",
    "non_max_suppression_overlaps",
    "non_max_suppression_padded",
    "non_max_suppression_with_scores",
]

_TYPES = frozenset({dtypes.float16, dtypes.float32})
_ANY_SCORE = float("-inf")


def _chosen(
    boxes: np.ndarray, scores: np.ndarray, most: int, overlap: Any, least: Any, sigma: Any = 0
) -> list[np.ndarray]:
    """The kernel's indices and scores, for each row of scores."""
    if not 0 <= overlap <= 1:
        raise ValueError(f"iou_threshold must be in [0, 1], but is {overlap}")
    if not sigma >= 0:
        raise ValueError(f"soft_nms_sigma must not be negative, but is {sigma}")
    limits = np.array([overlap, least, -0.5 / sigma if sigma else 0], FLOAT32)
    inputs = [running.plain(array, FLOAT32) for array in (boxes, scores, limits)]
    shape = len(scores), min(max(most, 0), scores.shape[1])
    return running.call(suppress, inputs, [(shape, INT32), (shape, FLOAT32)])


def _scalars(*shapes: Shape) -> None:
    for shape in shapes:
        sizes.with_rank(shape, 0, "each threshold")


def _version(suffix: str, limits: str, outputs: str, **attrs: Any) -> Op:
    """Each version of the op adds inputs or outputs to the last."""
    signature = f"boxes: T, scores: T, max_output_size: int32, {limits} -> {outputs}"
    op = Op(
        f"NonMaxSuppression{suffix}", signature, attrs=attrs, static=["max_output_size"], T=_TYPES
    )
    count = len(op.outputs)

    @op.shape
    def _(boxes: Shape, scores: Shape, most: Static, *limits: Shape, attrs: Any) -> Any:
        _scalars(*limits)
        sizes.merge(boxes, (sizes.with_rank(scores, 1, "scores")[0], 4), "The boxes' shapes")
        size = most.scalar("max_output_size")
        length = size if attrs.get("pad_to_max_output_size") else None
        if length is not None and length < 0:
            raise ValueError(f"max_output_size must not be negative, but is {length}")
        return (length,) if count == 1 else [(length,)] * (count - 1) + [()]

    @op.host
    def _(boxes: np.ndarray, scores: np.ndarray, most: np.ndarray, *rest: Any, attrs: Any) -> Any:
        given = [*rest] or [attrs["iou_threshold"]]
        given += [_ANY_SCORE] * (len(given) == 1)
        indices, final = _chosen(boxes[None], scores[None], int(most), *given)
        found = np.count_nonzero(indices >= 0)
        results = [indices[0, :found], final[0, :found]]
        if attrs.get("pad_to_max_output_size"):
            results = [np.pad(result, (0, most - found)) for result in results]
        return results[0] if count == 1 else [*results[: count - 1], found]

    return op.no_gradient()


_LIMITS = "iou_threshold: T_threshold, score_threshold: T_threshold"
_version("", "", "int32", iou_threshold=0.5)
_version("V2", "iou_threshold: T_threshold", "int32")
PLAIN = _version("V3", _LIMITS, "int32")
PADDED = _version("V4", _LIMITS, "int32, int32", pad_to_max_output_size=False)
SOFT = _version(
    "V5",
    "iou_threshold: T, score_threshold: T, soft_nms_sigma: T",
    "int32, T, int32",
    pad_to_max_output_size=False,
)


def _floats(*values: Any) -> list[Tensor]:
    return [ops.convert_to_tensor(value, preferred_dtype=dtypes.float32) for value in values]


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = _ANY_SCORE,
    name: str | None = None,
) -> Tensor:
    """The indices of the chosen boxes, best first. A box is any two opposite corners."""
    with ops.name_scope(name, "non_max_suppression"):
        return PLAIN(
            *_floats(boxes, scores), max_output_size, *_floats(iou_threshold, score_threshold)
        )


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = _ANY_SCORE,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """`non_max_suppression`'s indices, perhaps filled out with zeros, and how many there are."""
    with ops.name_scope(name, "non_max_suppression_padded"):
        inputs = boxes, scores, max_output_size, *_floats(iou_threshold, score_threshold)
        return Padded(*PADDED(*inputs, pad_to_max_output_size=pad_to_max_output_size))


class Padded(NamedTuple):
    selected_indices: Tensor
    valid_outputs: Tensor


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = _ANY_SCORE,
    soft_nms_sigma: Any = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The chosen indices and their scores, which overlaps lower if `soft_nms_sigma` is not 0."""
    with ops.name_scope(name, "non_max_suppression_with_scores"):
        limits = iou_threshold, score_threshold, soft_nms_sigma
        indices, final, _ = SOFT(boxes, scores, max_output_size, *limits)
        return indices, final


OVERLAPS = Op(
    "NonMaxSuppressionWithOverlaps",
    "overlaps: float32, scores: float32, max_output_size: int32, overlap_threshold: float32, "
    "score_threshold: float32 -> int32",
).no_gradient()


@OVERLAPS.shape
def _(overlaps: Shape, scores: Shape, *limits: Shape) -> Shape:
    _scalars(*limits)
    sizes.merge(overlaps, sizes.with_rank(scores, 1, "scores") * 2, "The overlaps' shapes")
    return (None,)


@OVERLAPS.host
def _(overlaps: np.ndarray, scores: np.ndarray, most: Any, limit: Any, least: Any) -> list[int]:
    is_left = scores > least
    chosen: list[int] = []
    for at in np.argsort(-scores, kind="stable").tolist():
        if len(chosen) >= most:
            break
        if is_left[at]:
            chosen.append(at)
            is_left &= ~(overlaps[:, at] > limit)
    return chosen


def non_max_suppression_overlaps(
    overlaps: Any,
    scores: Any,
    max_output_size: Any,
    overlap_threshold: Any = 0.5,
    score_threshold: Any = _ANY_SCORE,
    name: str | None = None,
) -> Tensor:
    """`non_max_suppression`, from a square matrix of how much each pair of boxes overlaps."""
    with ops.name_scope(name, "non_max_suppression_overlaps"):
        return OVERLAPS(overlaps, scores, max_output_size, overlap_threshold, score_threshold)


COMBINED = Op(
    "CombinedNonMaxSuppression",
    "boxes: float32, scores: float32, max_output_size_per_class: int32, max_total_size: int32, "
    "iou_threshold: float32, score_threshold: float32 -> float32, float32, float32, int32",
    attrs={"pad_per_class": False, "clip_boxes": True},
    static=["max_output_size_per_class", "max_total_size"],
).no_gradient()


def _room(each: Size, total: Size, classes: Size, pad_per_class: bool) -> Size:
    if any(size is not None and size <= 0 for size in (each, total)):
        raise ValueError(f"both limits on the boxes must be positive, but are {each} and {total}")
    if not pad_per_class:
        return total
    return None if each is None or total is None or classes is None else min(total, each * classes)


@COMBINED.shape
def _(boxes: Shape, scores: Shape, each: Static, total: Static, *limits: Shape, attrs: Any) -> Any:
    _scalars(*limits)
    batch, count, classes = sizes.with_rank(scores, 3, "scores")
    batch, _, kinds, _ = sizes.merge(boxes, (batch, count, None, 4), "The boxes' shapes") or ()
    if kinds != 1:
        sizes.merge_size(kinds, classes, "Unless boxes are shared, the numbers of classes")
    most = each.scalar("max_output_size_per_class"), total.scalar("max_total_size")
    room = _room(*most, classes, attrs["pad_per_class"])
    return [(batch, room, 4), (batch, room), (batch, room), (batch,)]


@COMBINED.host
def _(
    boxes: np.ndarray, scores: np.ndarray, each: Any, total: Any, *limits: Any, attrs: Any
) -> Any:
    (batch, count, kinds, _), classes = boxes.shape, scores.shape[2]
    by_class = boxes.swapaxes(1, 2).reshape(batch * kinds, count, 4)
    rows = scores.swapaxes(1, 2).reshape(batch * classes, count)
    indices, final = _chosen(by_class, rows, int(each), *limits)
    room = _room(int(each), int(total), classes, attrs["pad_per_class"]) or 0
    corners, best, labels = (np.zeros((batch, room, *rest), FLOAT32) for rest in ([4], [], []))
    counts = np.zeros(batch, INT32)
    for image in range(batch):
        own = slice(image * classes, (image + 1) * classes)
        label, rank = np.nonzero(indices[own] >= 0)
        order = np.argsort(-final[own][label, rank], kind="stable")[:room]
        label, rank, found = label[order], rank[order], len(order)
        corners[image, :found] = boxes[image, indices[own][label, rank], label % max(kinds, 1)]
        best[image, :found], labels[image, :found] = final[own][label, rank], label
        counts[image] = found
    return corners.clip(0, 1) if attrs["clip_boxes"] else corners, best, labels, counts


class Detections(NamedTuple):
    nmsed_boxes: Tensor
    nmsed_scores: Tensor
    nmsed_classes: Tensor
    valid_detections: Tensor


def combined_non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = _ANY_SCORE,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> Detections:
    """Suppresses within each class, and gives each image's best boxes of any class.

    `boxes` is [batch, count, 1 or classes, 4], and `scores` is [batch, count, classes].
    """
    with ops.name_scope(name, "combined_non_max_suppression"):
        limits = max_output_size_per_class, max_total_size, iou_threshold, score_threshold
        options = {"pad_per_class": pad_per_class, "clip_boxes": clip_boxes}
        return Detections(*COMBINED(boxes, scores, *limits, **options))
