"""ImageDataGenerator."""

import warnings
from typing import Any

import numpy as np

from numbatf.keras import defaults
from numbatf.keras.preprocessing.image import flows, transforms
from numbatf.keras.preprocessing.image.transforms import either_way
from numbatf.keras.utils.images import channels_come_first

__all__ = ["ImageDataGenerator"]


def _shift(given: Any, size: int) -> float:
    """An int or a list gives the choices, and a float a limit. Below 1, it is a share of `size`."""
    if not np.any(given):
        return 0
    if isinstance(given, float | np.floating):
        shift = either_way(float(given))
    else:
        shift = np.random.choice(given) * np.random.choice([-1, 1])
    return shift * size if np.max(given) < 1 else shift


class ImageDataGenerator:
    """Batches of images, each changed at random and then standardized.

    With the same seed, the changes are those that Keras makes.
    """

    def __init__(
        self,
        featurewise_center: bool = False,
        samplewise_center: bool = False,
        featurewise_std_normalization: bool = False,
        samplewise_std_normalization: bool = False,
        zca_whitening: bool = False,
        zca_epsilon: float = 1e-6,
        rotation_range: float = 0,
        width_shift_range: Any = 0.0,
        height_shift_range: Any = 0.0,
        brightness_range: Any = None,
        shear_range: float = 0.0,
        zoom_range: Any = 0.0,
        channel_shift_range: float = 0.0,
        fill_mode: str = "nearest",
        cval: float = 0.0,
        horizontal_flip: bool = False,
        vertical_flip: bool = False,
        rescale: float | None = None,
        preprocessing_function: Any = None,
        data_format: str | None = None,
        validation_split: float = 0.0,
        interpolation_order: int = 1,
        dtype: Any = None,
    ) -> None:
        if validation_split and not 0 < validation_split < 1:
            raise ValueError(f"validation_split must be between 0 and 1, not {validation_split}")
        if brightness_range is not None:
            transforms.limits(brightness_range, "brightness_range")
        if np.ndim(zoom_range) == 0:
            zoom_range = 1 - zoom_range, 1 + zoom_range
        self.zoom_range = list(transforms.limits(zoom_range, "zoom_range"))
        self.featurewise_center = (
            featurewise_center or featurewise_std_normalization or zca_whitening
        )
        self.featurewise_std_normalization = featurewise_std_normalization and not zca_whitening
        self.samplewise_center = samplewise_center or samplewise_std_normalization
        self.samplewise_std_normalization = samplewise_std_normalization
        self.zca_whitening, self.zca_epsilon = zca_whitening, zca_epsilon
        self.rotation_range, self.shear_range = rotation_range, shear_range
        self.width_shift_range, self.height_shift_range = width_shift_range, height_shift_range
        self.brightness_range, self.channel_shift_range = brightness_range, channel_shift_range
        self.fill_mode, self.cval, self.interpolation_order = fill_mode, cval, interpolation_order
        self.horizontal_flip, self.vertical_flip = horizontal_flip, vertical_flip
        self.rescale, self.preprocessing_function = rescale, preprocessing_function
        self.data_format = data_format or defaults.image_data_format()
        self.dtype, self._validation_split = dtype or defaults.floatx(), validation_split
        axes = (2, 3, 1) if channels_come_first(self.data_format) else (1, 2, 3)
        self.row_axis, self.col_axis, self.channel_axis = axes
        self.mean: Any = None
        self.std: Any = None
        self.zca_whitening_matrix: Any = None

    def flow(
        self,
        x: Any,
        y: Any = None,
        batch_size: int = 32,
        shuffle: bool = True,
        sample_weight: Any = None,
        seed: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> flows.NumpyArrayIterator:
        """Endless batches from arrays. The other arguments are `NumpyArrayIterator`'s."""
        settings = batch_size, shuffle, sample_weight, seed, self.data_format
        return flows.NumpyArrayIterator(x, y, self, *settings, *args, **kwargs)

    def flow_from_directory(
        self,
        directory: Any,
        target_size: Any = (256, 256),
        color_mode: str = "rgb",
        classes: Any = None,
        class_mode: str | None = "categorical",
        batch_size: int = 32,
        shuffle: bool = True,
        seed: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> flows.DirectoryIterator:
        """Endless batches from a folder of classes. See `DirectoryIterator` for the arguments."""
        settings = target_size, color_mode, classes, class_mode, batch_size, shuffle, seed
        return flows.DirectoryIterator(
            directory, self, *settings, self.data_format, *args, **kwargs
        )

    def flow_from_dataframe(
        self, dataframe: Any, directory: Any = None, *args: Any, **kwargs: Any
    ) -> flows.DataFrameIterator:
        """Endless batches of the files in a table. See `DataFrameIterator` for the arguments."""
        return flows.DataFrameIterator(dataframe, directory, self, *args, **kwargs)

    def standardize(self, x: np.ndarray) -> np.ndarray:
        """An image or a batch, rescaled, centred and whitened as was asked, in place if it can."""
        if self.preprocessing_function:
            x = self.preprocessing_function(x)
        if self.rescale:
            x *= self.rescale
        if self.samplewise_center:
            x -= np.mean(x, keepdims=True)
        if self.samplewise_std_normalization:
            x /= np.std(x, keepdims=True) + 1e-6
        if self.featurewise_center and self.mean is None:
            warnings.warn("Call fit(images) first: featurewise settings need it", stacklevel=2)
        elif self.featurewise_center:
            x -= self.mean
        if self.featurewise_std_normalization and self.std is not None:
            x /= self.std + 1e-6
        if self.zca_whitening and (matrix := self.zca_whitening_matrix) is not None:
            x = (x.reshape(-1, len(matrix)) @ matrix).reshape(x.shape)
        return x

    def get_random_transform(self, img_shape: Any, seed: int | None = None) -> dict[str, Any]:
        """Random settings for `apply_transform`."""
        if seed is not None:
            np.random.seed(seed)
        drawn: dict[str, Any] = {
            "theta": self.rotation_range and either_way(self.rotation_range),
            "tx": _shift(self.height_shift_range, img_shape[self.row_axis - 1]),
            "ty": _shift(self.width_shift_range, img_shape[self.col_axis - 1]),
            "shear": self.shear_range and either_way(self.shear_range),
        }
        drawn["zx"], drawn["zy"] = transforms.zooms(self.zoom_range)
        tint, light = self.channel_shift_range, self.brightness_range
        return drawn | {
            "flip_horizontal": (np.random.random() < 0.5) * self.horizontal_flip,
            "flip_vertical": (np.random.random() < 0.5) * self.vertical_flip,
            "channel_shift_intensity": either_way(tint) if tint else None,
            "brightness": None if light is None else np.random.uniform(*light),
        }

    def apply_transform(self, x: np.ndarray, transform_parameters: dict[str, Any]) -> np.ndarray:
        """The image, changed as `get_random_transform` or the like says."""
        given = transform_parameters
        moves = [given.get(key) or 0 for key in ("theta", "tx", "ty", "shear")]
        rows, columns, channels = self.row_axis - 1, self.col_axis - 1, self.channel_axis - 1
        settings: Any = *moves, given.get("zx", 1), given.get("zy", 1), rows, columns, channels
        filling: Any = self.fill_mode, self.cval, self.interpolation_order
        x = transforms.apply_affine_transform(x, *settings, *filling)
        if given.get("channel_shift_intensity") is not None:
            x = transforms.apply_channel_shift(x, given["channel_shift_intensity"], channels)
        x = np.flip(x, columns) if given.get("flip_horizontal") else x
        x = np.flip(x, rows) if given.get("flip_vertical") else x
        if given.get("brightness") is not None:
            x = transforms.apply_brightness_shift(x, given["brightness"], False)
        return x

    def random_transform(self, x: np.ndarray, seed: int | None = None) -> np.ndarray:
        """The image, changed at random."""
        return self.apply_transform(x, self.get_random_transform(x.shape, seed))

    def fit(self, x: Any, augment: bool = False, rounds: int = 1, seed: int | None = None) -> None:
        """Finds the statistics that the featurewise settings and whitening need."""
        x = flows.as_images(x, self.dtype) * (self.rescale or 1)
        if seed is not None:
            np.random.seed(seed)
        if augment:
            x = np.array([self.random_transform(one) for _ in range(rounds) for one in x], x.dtype)
        axes = 0, self.row_axis, self.col_axis
        if self.featurewise_center:
            self.mean = x.mean(axes, np.float64, keepdims=True)[0].astype(x.dtype)
            x -= self.mean
        if self.featurewise_std_normalization:
            self.std = np.std(x, axes, np.float64, keepdims=True)[0].astype(x.dtype)
        if self.zca_whitening:
            basis, spreads, _ = np.linalg.svd(x.reshape(len(x), -1).T, full_matrices=False)
            scales = len(x) ** 0.5 / (spreads + self.zca_epsilon)
            self.zca_whitening_matrix = (basis * scales) @ basis.T
