"""CIFAR-100's small photographs, by Alex Krizhevsky, Vinod Nair and Geoffrey Hinton."""

from typing import Any

from numbatf.keras.datasets import _files

_CHECKSUM = "85cd44d02ba6437773c5bbd22e183051d648de2e7d6b014e1ef29b855ba677a7"


def load_data(label_mode: str = "fine", cache_dir: Any = None) -> _files.Split:
    """As `cifar10.load_data`, with 100 "fine" classes or 20 "coarse" ones."""
    if label_mode not in ("fine", "coarse"):
        raise ValueError(f"label_mode must be 'fine' or 'coarse', not {label_mode!r}")
    folder = _files.cifar_folder(
        "cifar-100-python", "cifar-100-python.tar.gz", _CHECKSUM, cache_dir
    )
    train, test = (
        _files.cifar([folder / x], f"{label_mode}_labels", int) for x in ("train", "test")
    )
    return train, test
