"""Finds the digit in a picture, and redraws it as MNIST would have it."""

import numpy as np
from PIL import Image
from scipy import ndimage

from numbatf.examples.mnist import SIDE

_BOX = 20  # MNIST's digits fit a square of this side,
_STROKE = 0.12  # and their strokes are about this share of it wide
_WORKING_SIDE = 640
_LEAST_CONTRAST = 0.05
_NEIGHBOURHOODS = (
    (15, "nearest"),
    (35, "reflect"),
)  # for thin strokes, and for a close crop


def as_mnist(picture: Image.Image) -> np.ndarray:
    """uint8 [28, 28]: light on black, with the centre of mass in the middle."""
    digit = _thickened(_digit(_ink(_scaled(_grey(picture), _WORKING_SIDE))))
    small = _scaled(digit, _BOX)
    image = np.zeros((SIDE, SIDE), np.uint8)
    top, left = (
        int(np.clip(round(SIDE / 2 - centre), 0, SIDE - size))
        for centre, size in zip(ndimage.center_of_mass(small), small.shape, strict=True)
    )
    image[top : top + small.shape[0], left : left + small.shape[1]] = small * (255 / small.max())
    return image


def _scaled(levels: np.ndarray, longest: int) -> np.ndarray:
    height, width = (max(round(side * longest / max(levels.shape)), 1) for side in levels.shape)
    picture = Image.fromarray(levels.astype(np.float32, copy=False))
    return np.asarray(picture.resize((width, height), Image.Resampling.HAMMING))


def _grey(picture: Image.Image) -> np.ndarray:
    """Levels from 0 to 1, with paper behind whatever is transparent."""
    grey, alpha = (np.asarray(band, np.float32) / 255 for band in picture.convert("LA").split())
    if alpha.min() == 1:
        return grey
    solid = grey[alpha >= 0.9 * alpha.max()]
    paper = np.median(solid)
    if np.ptp(solid) < 4 * _LEAST_CONTRAST:  # there is only ink
        paper = paper < 0.5
    return grey * alpha + paper * (1 - alpha)


def _is_light_on_dark(grey: np.ndarray) -> bool:
    """Ink is what strays furthest from the median around it."""
    small = _scaled(grey, 64)
    # A sheet's corners stray too, but they lie further out.
    weights = np.outer(*(np.hanning(side + 2)[1:-1] for side in small.shape))
    medians = (ndimage.median_filter(small, n, mode=mode) for n, mode in _NEIGHBOURHOODS)
    return sum(np.sum(weights * (small - median) ** 3) for median in medians) > 0


def _ink(grey: np.ndarray) -> np.ndarray:
    """How far each pixel stands out from its paper, however that is lit."""
    grey, is_light = ndimage.gaussian_filter(grey, 1), _is_light_on_dark(grey)
    # No stroke is as wide as this, while shadows and the table around a sheet are.
    reach = _WORKING_SIDE // 3
    wider = np.pad(grey, reach // 2, "edge")
    flatten = ndimage.grey_opening if is_light else ndimage.grey_closing
    paper = flatten(wider, reach)[(slice(reach // 2, -(reach // 2)),) * 2]
    ink = grey - paper if is_light else (paper - grey) / (paper + 0.1)
    faintest, usual = np.percentile(ink, [3, 25])  # of the paper's grain
    if ink.max() - usual < _LEAST_CONTRAST + 5 * (usual - faintest):
        raise ValueError("it shows no writing")
    return ink - usual


def _digit(ink: np.ndarray) -> np.ndarray:
    """The heaviest mark and the strokes that go with it, cut out, with full ink as 1."""
    marks, count = ndimage.label(ink > 0.3 * ink.max(), np.ones((3, 3)))
    boxes = np.array([[(s.start, s.stop) for s in box] for box in ndimage.find_objects(marks)])
    weights = ndimage.sum_labels(ink, marks, np.arange(1, count + 1))
    # What runs out of the picture is more likely a ruled line, a finger or the edge of the sheet.
    weights[((boxes[..., 0] == 0) | (boxes[..., 1] == ink.shape)).any(axis=1)] /= 20
    main = weights.argmax()
    is_kept = np.arange(count) == main
    for _ in range(3):  # a broken stroke is gathered piece by piece
        starts, stops = boxes[is_kept, :, 0].min(axis=0), boxes[is_kept, :, 1].max(axis=0)
        gaps = np.maximum(boxes[..., 0] - stops, starts - boxes[..., 1]).max(axis=1)
        is_kept |= (gaps < 0.3 * max(stops - starts)) & (weights > 0.06 * weights[main])
    kept = np.append(False, is_kept)[marks]
    full = np.percentile(ink[kept], 75)
    return (ink * kept / full).clip(0, 1)[ndimage.find_objects(kept.view(np.uint8))[0]]


def _thickened(digit: np.ndarray) -> np.ndarray:
    """A pen's line is much thinner than MNIST's, and would fade when made small."""
    digit = np.pad(_scaled(digit, 5 * _BOX), _BOX)
    outline = np.hypot(*np.gradient(digit)).sum()
    lacking = _STROKE * 5 * _BOX - 2 * digit.sum() / outline
    grown = ndimage.distance_transform_edt(digit < 0.4 * digit.max()) <= lacking / 2
    digit = np.maximum(digit, grown) if lacking >= 2 else digit
    return digit[ndimage.find_objects((digit > 0).view(np.uint8))[0]]
