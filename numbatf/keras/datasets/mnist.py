"""MNIST's handwritten digits, by Yann LeCun, Corinna Cortes and Christopher Burges."""

from typing import Any

from numbatf.keras.datasets import _files

_CHECKSUM = "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1"


def load_data(path: Any = "mnist.npz", cache_dir: Any = None) -> _files.Split:
    """60,000 and 10,000 uint8 images of 28 by 28, with their digits."""
    place = _files.found(path, "mnist.npz", _CHECKSUM, cache_dir)
    x, y, test_x, test_y = _files.arrays(place, "x_train", "y_train", "x_test", "y_test")
    return (x, y), (test_x, test_y)
