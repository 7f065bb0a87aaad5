"""CIFAR-10's small photographs, by Alex Krizhevsky, Vinod Nair and Geoffrey Hinton."""

from typing import Any

from numbatf.keras.datasets import _files

_CHECKSUM = "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce"


def load_data(cache_dir: Any = None) -> _files.Split:
    """50,000 and 10,000 uint8 colour images of 32 by 32, with a column of their classes."""
    folder = _files.cifar_folder(
        "cifar-10-batches-py", "cifar-10-python.tar.gz", _CHECKSUM, cache_dir
    )
    training = [folder / f"data_batch_{number}" for number in range(1, 6)]
    return _files.cifar(training, "labels", "uint8"), _files.cifar(
        [folder / "test_batch"], "labels", "uint8"
    )
