"""What all the classifiers share: their input, their top, and their weights."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from numbatf import keras
from numbatf.keras import activations, layers
from numbatf.keras.defaults import image_data_format
from numbatf.keras.utils.ancestry import get_source_inputs


class Design(NamedTuple):
    """A classifier. `files` has its weights' name and MD5 sum, first without the top."""

    name: str
    body: Callable[[Any], Any]
    files: list[tuple[str, str | None]]
    size: int = 224
    least: int = 32
    top: Callable[[Any, int, Any], Any] | None = None
    pool_names: tuple[str | None, ...] = ("avg_pool", None, None)
    """For the top's pool, and for the "avg" and "max" that can take its place."""
    source: str = "https://storage.googleapis.com/tensorflow/keras-applications"


def weight_files(folder: str, name: str, bare: str, whole: str) -> list[tuple[str, str | None]]:
    """The files of a net whose names follow the usual pattern, given their sums."""
    stem = f"{folder}/{name}_weights_tf_dim_ordering_tf_kernels"
    return [(f"{stem}_notop.h5", bare), (f"{stem}.h5", whole)]


def channel_axis() -> int:
    """Where a batch of images has its channels."""
    return 1 if image_data_format() == "channels_first" else 3


def normalized(x: Any, name: str | None, **options: Any) -> Any:
    """x after a new batch normalization of its channels."""
    return layers.BatchNormalization(channel_axis(), name=name, **options)(x)


def rectified(x: Any, name: str | None) -> Any:
    """x after a ReLU."""
    return layers.Activation("relu", name=name)(x)


def image_size(shape: Any) -> tuple[Any, ...]:
    """The height and width in the shape of an image, or of a batch."""
    return tuple(shape[-2:] if channel_axis() == 1 else shape[-3:-1])


def in_eights(filters: float) -> int:
    """The nearest multiple of 8 that is not over a tenth less."""
    nearest = max(8, int(filters + 4) // 8 * 8)
    return nearest + 8 * (nearest < 0.9 * filters)


def padded_to_halve(x: Any, window: int, name: str) -> Any:
    """x with the zeros that "same" padding would give a convolution of stride 2."""
    half = window // 2
    margins = [(half - 1 + (size or 0) % 2, half) for size in image_size(x.shape.as_list())]
    return layers.ZeroPadding2D(margins, name=name)(x)


def _input_shape(design: Design, given: Any, has_top: bool, is_trained: bool) -> tuple[Any, ...]:
    side = design.size if has_top else None
    usual = (3, side, side) if channel_axis() == 1 else (side, side, 3)
    shape = usual if given is None else tuple(given)
    sizes = image_size(shape)
    if len(shape) != 3 or any(size is not None and size < design.least for size in sizes):
        need = f"three sizes, with a height and width of at least {design.least}"
    elif has_top and is_trained and shape != usual:
        need = f"{usual} for ImageNet's weights with the top"
    elif is_trained and shape[channel_axis() - 1] != 3:
        need = "that of images with 3 channels for ImageNet's weights"
    elif has_top and None in shape:
        need = "fully known if the top is included"
    else:
        return shape
    raise ValueError(f"The input_shape of {design.name} must be {need}, not {shape}")


def assembled(design: Design, given: dict[str, Any]) -> Any:
    """The model, given the `locals()` of the function that a program called for it."""
    weights, has_top, source = given["weights"], given["include_top"], given["input_tensor"]
    classes, activation, pooling = (
        given["classes"],
        given["classifier_activation"],
        given["pooling"],
    )
    is_trained = weights == "imagenet"
    if not (weights is None or is_trained or os.path.exists(weights)):
        raise ValueError(f"weights must be None, 'imagenet' or a file's path, not {weights!r}")
    ends = activations.softmax, activations.linear
    if is_trained and has_top and (classes != 1000 or activations.get(activation) not in ends):
        raise ValueError("With ImageNet's weights, the top has 1000 classes and a softmax or none")
    shape = _input_shape(design, given["input_shape"], has_top, is_trained)
    if source is None or not keras.backend.is_keras_tensor(source):
        source = keras.Input(shape, tensor=source)
    x = design.body(source)
    if has_top and design.top:
        x = design.top(x, classes, activation)
    elif has_top:
        x = layers.GlobalAveragePooling2D(name=design.pool_names[0])(x)
        x = layers.Dense(classes, activation, name="predictions")(x)
    elif pooling == "avg":
        x = layers.GlobalAveragePooling2D(name=design.pool_names[1])(x)
    elif pooling == "max":
        x = layers.GlobalMaxPooling2D(name=design.pool_names[2])(x)
    inputs = get_source_inputs(source)
    model = keras.Model(inputs[0] if len(inputs) == 1 else inputs, x, name=design.name)
    if is_trained:
        file, digest = design.files[bool(has_top)]
        origin = f"{design.source}/{file}"
        weights = keras.utils.get_file(origin=origin, cache_subdir="models", file_hash=digest)
    if weights is not None:
        model.load_weights(weights)
    return model


def application(title: str, design: Design | Callable[..., Design]) -> Callable[..., Any]:
    """The function that makes a classifier. A design may follow from `weights` and more options."""

    def make(
        include_top: bool = True,
        weights: Any = "imagenet",
        input_tensor: Any = None,
        input_shape: Any = None,
        pooling: str | None = None,
        classes: int = 1000,
        classifier_activation: Any = "softmax",
        **kwargs: Any,
    ) -> Any:
        """The model, with "imagenet" weights, those in a file, or for None random ones.

        Without its top it gives feature maps, or with `pooling` their "avg" or "max".
        """
        if callable(design):
            return assembled(design(weights, **kwargs), locals())
        if kwargs:
            raise TypeError(f"{title} has no keyword argument {', '.join(kwargs)}")
        return assembled(design, locals())

    make.__name__ = make.__qualname__ = title
    return make
