"""Datasets of the images or texts in a folder, and of the windows of a time series."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from numbatf import ops
from numbatf.data import AUTOTUNE, Dataset
from numbatf.graph import errors
from numbatf.graph.tensor import Tensor
from numbatf.keras.engine import state
from numbatf.keras.utils.images import channels_of, middle_box
from numbatf.ops.pictures.codecs import decode_image
from numbatf.ops.pictures.resizing import resize_v2
from numbatf.parsing.contents import read_file

__all__ = [
    "image_dataset_from_directory",
    "text_dataset_from_directory",
    "timeseries_dataset_from_array",
]

_IMAGES = ".bmp", ".gif", ".jpeg", ".jpg", ".png"


def files_under(folder: str, endings: tuple[str, ...], follow_links: bool) -> list[str]:
    """The paths with these endings at any depth, sorted by folder and then by name."""
    return [
        os.path.join(root, name)
        for root, _, names in sorted(os.walk(folder, followlinks=follow_links))
        for name in sorted(names)
        if name.lower().endswith(endings)
    ]


def subfolders(folder: str) -> list[str]:
    """The sorted names of the folders in it, but for hidden ones such as .ipynb_checkpoints."""
    with os.scandir(folder) as entries:
        return sorted(x.name for x in entries if x.is_dir() and not x.name.startswith("."))


def _shuffled(dataset: Any, batch_size: int | None, shuffle: bool, seed: Any) -> Any:
    return dataset.shuffle(batch_size * 8 if batch_size else 1024, seed) if shuffle else dataset


def _batched(dataset: Any, batch_size: int | None) -> Any:
    return dataset if batch_size is None else dataset.batch(batch_size)


class _Listing(NamedTuple):
    paths: list[str]
    labels: np.ndarray
    class_names: list[Any]


def _listing(
    directory: Any, labels: Any, class_names: Any, endings: tuple[str, ...], follow_links: bool
) -> _Listing:
    folder = os.fspath(directory)
    if not os.path.isdir(folder):
        raise errors.NotFoundError(None, None, f"Could not find directory {folder}")
    if isinstance(labels, str) and labels == "inferred":
        found = subfolders(folder)
        if class_names and set(class_names) != set(found):
            raise ValueError(f"class_names must be the folders {found}, not {class_names}")
        names = list(class_names or found)
        each = [files_under(os.path.join(folder, name), endings, follow_links) for name in found]
        numbers = np.repeat([names.index(name) for name in found], list(map(len, each)))
        return _Listing([path for paths in each for path in paths], numbers.astype(np.int32), names)
    if not isinstance(labels, list | tuple | np.ndarray | None):
        raise ValueError(f"labels must be 'inferred', None or a list, not {labels!r}")
    if class_names:
        raise ValueError("class_names is only for labels='inferred'")
    paths = files_under(folder, endings, follow_links)
    if labels is None:
        return _Listing(paths, np.zeros(len(paths), np.int32), [""])
    if len(labels) != len(paths):
        raise ValueError(f"There are {len(labels)} labels, but {len(paths)} files in {folder}")
    numbers = np.asarray(labels)
    numbers = numbers.astype(np.float32 if numbers.dtype.kind == "f" else np.int32)
    return _Listing(paths, numbers, np.unique(numbers).tolist())


def _check_split(split: float | None, subset: str | None, shuffle: bool, seed: Any) -> None:
    if split and not 0 < split < 1:
        raise ValueError(f"validation_split must be between 0 and 1, not {split}")
    if bool(split) != bool(subset):
        raise ValueError("Give both validation_split and subset, or neither")
    if subset not in (None, "training", "validation", "both"):
        raise ValueError(f"subset must be 'training', 'validation' or 'both', not {subset!r}")
    if split and shuffle and seed is None:
        raise ValueError("To shuffle and split, give a seed, or the two subsets would overlap")


def _from_directory(
    read: Callable[[Tensor], Tensor], endings: tuple[str, ...], **given: Any
) -> Any:
    """`given` has the arguments that the public functions share."""
    mode = None if given["labels"] is None else given["label_mode"]
    split, subset, shuffle, seed = (
        given[k] for k in ("validation_split", "subset", "shuffle", "seed")
    )
    if mode not in ("int", "categorical", "binary", None):
        raise ValueError(f"label_mode must be 'int', 'categorical', 'binary' or None, not {mode!r}")
    _check_split(split, subset, shuffle, seed)
    paths, labels, names = _listing(
        given["directory"],
        mode and given["labels"],
        given["class_names"],
        endings,
        given["follow_links"],
    )
    print(f"Found {len(paths)} files belonging to {len(names)} classes.")
    if mode == "binary" and len(names) != 2:
        raise ValueError(f"label_mode='binary' needs two classes, not {names}")
    order = np.arange(len(paths))
    if shuffle:
        seed = np.random.randint(10**6) if seed is None else seed
        np.random.RandomState(seed).shuffle(order)
    cut = len(order) - int((split or 0) * len(order))

    def labelled(path: Tensor, label: Tensor) -> Any:
        if mode == "categorical":
            return read(path), ops.one_hot(label, len(names))
        if mode == "binary":
            return read(path), ops.expand_dims(ops.to_float(label), -1)
        return read(path) if mode is None else (read(path), label)

    def part(which: str | None, shuffle: bool) -> Any:
        chosen = order[cut:] if which == "validation" else order[:cut]
        if which:
            print(f"Using {len(chosen)} files for {which}.")
        if not len(chosen):
            raise ValueError(
                f"No files ending in {endings} were found in {given['directory']}"
                + (". Each class needs a folder there" if not names else "")
            )
        own = [paths[at] for at in chosen]
        # Shuffling paths gives the order that shuffling their contents would, in less memory.
        dataset = _shuffled(
            Dataset.from_tensor_slices((own, labels[chosen])), given["batch_size"], shuffle, seed
        )
        dataset = _batched(dataset.map(labelled, AUTOTUNE), given["batch_size"]).prefetch(AUTOTUNE)
        dataset.class_names, dataset.file_paths = names, own
        return dataset

    if subset == "both":
        return [part("training", shuffle), part("validation", False)]
    return part(subset, shuffle)


def smart_resize(x: Any, size: Sequence[int], interpolation: str = "bilinear") -> Any:
    """An image or a batch of them, cropped in the middle to the new proportions and resized."""
    if len(size) != 2:
        raise ValueError(f"size must be (height, width), not {size}")
    pixels = ops.convert_to_tensor(x)
    if pixels.shape.rank not in (3, 4, None):
        raise ValueError(f"An image has 3 axes and a batch has 4, not the shape {pixels.shape}")
    shape = ops.shape(pixels)
    top, left, rows, columns = middle_box(shape[-3], shape[-2], size[0], size[1], ops.minimum)
    cropped = pixels[..., top : top + rows, left : left + columns, :]
    result = resize_v2(cropped, size, interpolation)
    return state.get_value(result) if isinstance(x, np.ndarray) else result


def image_dataset_from_directory(
    directory: Any,
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    color_mode: str = "rgb",
    batch_size: int | None = 32,
    image_size: Sequence[int] = (256, 256),
    shuffle: bool = True,
    seed: int | None = None,
    validation_split: float | None = None,
    subset: str | None = None,
    interpolation: str = "bilinear",
    follow_links: bool = False,
    crop_to_aspect_ratio: bool = False,
) -> Any:
    """Batches of (images, labels), from a folder that has a folder for each class."""
    given, channels = dict(locals()), channels_of(color_mode)
    resize: Any = smart_resize if crop_to_aspect_ratio else resize_v2

    def read(path: Tensor) -> Tensor:
        pixels = decode_image(read_file(path), channels, expand_animations=False)
        pixels.set_shape((None, None, channels))
        result = resize(pixels, image_size, interpolation)
        result.set_shape((*image_size, channels))
        return result

    return _from_directory(read, _IMAGES, **given)


def text_dataset_from_directory(
    directory: Any,
    labels: Any = "inferred",
    label_mode: str | None = "int",
    class_names: Sequence[str] | None = None,
    batch_size: int | None = 32,
    max_length: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    validation_split: float | None = None,
    subset: str | None = None,
    follow_links: bool = False,
) -> Any:
    """Batches of (texts, labels), from a folder that has a folder of .txt files for each class."""
    given = dict(locals())

    def read(path: Tensor) -> Tensor:
        text = read_file(path)
        return text if max_length is None else ops.substr(text, 0, max_length)

    return _from_directory(read, (".txt",), **given)


def timeseries_dataset_from_array(
    data: Any,
    targets: Any,
    sequence_length: int,
    sequence_stride: int = 1,
    sampling_rate: int = 1,
    batch_size: int | None = 128,
    shuffle: bool = False,
    seed: int | None = None,
    start_index: int | None = None,
    end_index: int | None = None,
) -> Any:
    """Batches of windows of `data`, each with the target at the index where it starts."""
    start, end = start_index or 0, len(data) if end_index is None else end_index
    if not 0 <= start < end <= len(data):
        raise ValueError(
            f"start_index={start} and end_index={end} are no part of {len(data)} steps"
        )
    for name, step in (("sampling_rate", sampling_rate), ("sequence_stride", sequence_stride)):
        if not 0 < step < len(data):
            raise ValueError(f"{name} must be positive and below {len(data)}, not {step}")
    span = (sequence_length - 1) * sampling_rate
    count = end - start - span
    firsts = np.arange(0, count if targets is None else min(count, len(targets)), sequence_stride)
    if shuffle:
        seed = np.random.randint(10**6) if seed is None else seed
        np.random.RandomState(seed).shuffle(firsts)
    series = ops.convert_to_tensor(data[start:end])
    wanted = None if targets is None else ops.convert_to_tensor(targets[start:end])

    def windows(first: Tensor) -> Any:
        places = ops.expand_dims(first, -1) + np.arange(0, span + 1, sampling_rate)
        found = ops.gather(series, places)
        return found if wanted is None else (found, ops.gather(wanted, first))

    dataset = _shuffled(Dataset.from_tensor_slices(firsts), batch_size, shuffle, seed)
    return _batched(dataset, batch_size).map(windows)
