"""House prices around Boston in the 1970s, by David Harrison and Daniel Rubinfeld.

One of its features, "B", assumes that racial segregation affects prices.
"""

from typing import Any

import numpy as np

from numbatf.keras.datasets import _files

_CHECKSUM = "f553886a1f8d56431e820c5b82552d9d95cfcb96d1e678153f8839538947dff5"


def load_data(
    path: Any = "boston_housing.npz",
    test_split: float = 0.2,
    seed: int = 113,
    cache_dir: Any = None,
) -> _files.Split:
    """13 features of each of 506 districts, with its median price in thousands of dollars."""
    x, y = _files.arrays(_files.found(path, "boston_housing.npz", _CHECKSUM, cache_dir), "x", "y")
    return _files.split(*_files.shuffled(np.random.RandomState(seed), x, y), test_split)
