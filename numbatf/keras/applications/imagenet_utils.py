"""What goes into an ImageNet classifier, and what comes out."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from numbatf import keras, ops
from numbatf.keras.backend.arrays import layout
from numbatf.keras.defaults import floatx

# For each mode: what pixels are divided by, and then each channel's mean and standard deviation.
_MODES = {
    "caffe": (1.0, [103.939, 116.779, 123.68], [1.0] * 3),
    "tf": (127.5, [1.0], [1.0]),
    "torch": (255.0, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
}
_CLASSES = "https://storage.googleapis.com/download.tensorflow.org/data/imagenet_class_index.json"


def preprocess_input(x: Any, data_format: str | None = None, mode: str = "caffe") -> Any:
    """RGB images in [0, 255], as a net that was trained with that library expects them.

    "caffe" gives centred BGR, "tf" gives [-1, 1], and "torch" standardizes each channel.
    An array of floats is changed in place.
    """
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {list(_MODES)}, not {mode!r}")
    after = 2 * (layout(data_format) == "channels_first")
    if isinstance(x, np.ndarray):
        x = x if x.dtype.kind == "f" else x.astype(floatx())
        dtype = x.dtype
    else:
        x = x if ops.is_tensor(x) and x.dtype.is_floating else ops.cast(x, floatx())
        dtype = x.dtype.base_dtype.as_numpy_dtype
    if mode == "caffe":
        x = x[(..., slice(None, None, -1), *[slice(None)] * after)]
    scale, mean, deviation = _MODES[mode]
    x /= scale
    x -= np.array(mean, dtype).reshape(-1, *[1] * after)
    x /= np.array(deviation, dtype).reshape(-1, *[1] * after)
    return x


def preprocessor(mode: str) -> Callable[..., Any]:
    """One family's `preprocess_input`."""

    def preprocess_input(x: Any, data_format: str | None = None) -> Any:
        """RGB images in [0, 255], as the nets of this family expect them."""
        return _any_mode(x, data_format, mode)

    return preprocess_input


_any_mode = preprocess_input


def decode_predictions(preds: Any, top: int = 5) -> list[list[tuple[str, str, Any]]]:
    """For each row of scores, the likeliest classes as (id, name, score)."""
    scores = np.asarray(preds)
    if scores.shape[1:] != (1000,):
        raise ValueError(f"The predictions must have shape (batch, 1000), not {scores.shape}")
    digest = "c2c37ea517e94d9795004a39431a14cb"
    path = keras.utils.get_file(origin=_CLASSES, cache_subdir="models", file_hash=digest)
    names = json.loads(Path(path).read_bytes())
    return [[(*names[str(at)], row[at]) for at in row.argsort()[::-1][:top]] for row in scores]
