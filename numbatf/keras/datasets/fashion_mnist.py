"""Fashion-MNIST's pictures of clothes, by Han Xiao, Kashif Rasul and Roland Vollgraf."""

from typing import Any

from numbatf.formats.idx import read_idx
from numbatf.keras.datasets import _files

_FILES = [
    ("train-images-idx3-ubyte.gz", 3, "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d"),
    ("train-labels-idx1-ubyte.gz", 1, "md5:25c81989df183df01b3e8a0aad5dffbe"),
    ("t10k-images-idx3-ubyte.gz", 3, "md5:bef4ecab320f06d8554ea6380940ec79"),
    ("t10k-labels-idx1-ubyte.gz", 1, "md5:bb300cfdad3c16e7a12a480ee83cd310"),
]


def load_data(cache_dir: Any = None) -> _files.Split:
    """60,000 and 10,000 uint8 images of 28 by 28, with their classes from 0 to 9."""
    x, y, test_x, test_y = (
        read_idx(_files.found(f"fashion-mnist/{name}", name, checksum, cache_dir), rank)
        for name, rank, checksum in _FILES
    )
    return (x, y), (test_x, test_y)
