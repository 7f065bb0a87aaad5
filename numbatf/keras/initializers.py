"""tf.keras.initializers: tf.initializers, with Keras's defaults and its way of seeding."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.tensor import Tensor
from numbatf.keras import defaults, seeding
from numbatf.keras.serialization import Family
from numbatf.ops.sampling import stateless
from numbatf.ops.scoping import initializers as older
from numbatf.runtime import modes

_STATELESS: dict[str, Any] = {
    "random_normal": stateless.stateless_normal,
    "random_uniform": stateless.stateless_uniform,
    "truncated_normal": stateless.stateless_truncated_normal,
}


class Initializer(older.Initializer):
    """A recipe for a weight's first value. A subclass defines `__call__(shape, dtype=None)`."""

    _given_dtype: Any = None

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        dtype = dtype or self._given_dtype or defaults.floatx()
        return super().__call__(shape, dtypes.as_dtype(dtype), partition_info)

    def _draw(self, kind: str, shape: Any, first: Any, second: Any, dtype: DType) -> Tensor:
        seed = seeding.next_seed() if self.seed is None else self.seed
        if seed is None or not modes.executing_eagerly_outside_functions():
            return super()._draw(kind, shape, first, second, dtype)
        return _STATELESS[kind](shape, [seed, 0], first, second, dtype)

    def get_config(self) -> dict[str, Any]:
        return {key: item for key, item in super().get_config().items() if key != "dtype"}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**{key: item for key, item in config.items() if key != "dtype"})


class Zeros(Initializer, older.Zeros):
    """All zeros."""

    def __init__(self, dtype: Any = None) -> None:
        self._given_dtype = dtype


class Ones(Initializer, older.Ones):
    """All ones."""

    def __init__(self, dtype: Any = None) -> None:
        self._given_dtype = dtype


class Constant(Initializer):
    """One value for every element, or an array that has as many as the shape."""

    def __init__(self, value: Any = 0, dtype: Any = None) -> None:
        self.value, self._given_dtype = value, dtype

    def _build(self, shape: Any, dtype: DType, whole: Any) -> Tensor:
        if ops.is_tensor(self.value):
            value = ops.cast(self.value, dtype)
            return ops.fill(shape, value) if value.sizes == () else ops.reshape(value, shape)
        return ops.constant(self.value, dtype, shape)


class RandomUniform(Initializer, older.RandomUniform):
    """Values spread evenly from `minval` up to `maxval`."""

    def __init__(
        self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None, dtype: Any = None
    ) -> None:
        self.minval, self.maxval, self.seed, self._given_dtype = minval, maxval, seed, dtype


class _Bell(Initializer):
    def __init__(
        self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None, dtype: Any = None
    ) -> None:
        self.mean, self.stddev, self.seed, self._given_dtype = mean, stddev, seed, dtype


class RandomNormal(_Bell, older.RandomNormal):
    """Normally distributed values."""


class TruncatedNormal(_Bell, older.TruncatedNormal):
    """Normally distributed values, all within two standard deviations of the mean."""


class VarianceScaling(Initializer, older.VarianceScaling):
    """Random values of variance `scale / n`, where `mode` says which fan n is."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(scale, mode, distribution, seed)
        self._given_dtype = dtype


class _Preset(VarianceScaling):
    _SETTINGS: tuple[float, str, str]

    def __init__(self, seed: int | None = None, dtype: Any = None) -> None:
        super().__init__(*self._SETTINGS, seed, dtype)


class GlorotUniform(_Preset):
    """Uniform values of variance 2 / (fan_in + fan_out)."""

    _SETTINGS = 1.0, "fan_avg", "uniform"


class GlorotNormal(_Preset):
    """Truncated normal values of variance 2 / (fan_in + fan_out)."""

    _SETTINGS = 1.0, "fan_avg", "truncated_normal"


class HeUniform(_Preset):
    """Uniform values of variance 2 / fan_in."""

    _SETTINGS = 2.0, "fan_in", "uniform"


class HeNormal(_Preset):
    """Truncated normal values of variance 2 / fan_in."""

    _SETTINGS = 2.0, "fan_in", "truncated_normal"


class LecunUniform(_Preset):
    """Uniform values of variance 1 / fan_in."""

    _SETTINGS = 1.0, "fan_in", "uniform"


class LecunNormal(_Preset):
    """Truncated normal values of variance 1 / fan_in."""

    _SETTINGS = 1.0, "fan_in", "truncated_normal"


class Orthogonal(Initializer, older.Orthogonal):
    """`gain` times a random matrix with orthonormal rows or columns; leading axes are rows."""

    def __init__(self, gain: Any = 1.0, seed: int | None = None, dtype: Any = None) -> None:
        self.gain, self.seed, self._given_dtype = gain, seed, dtype


class Identity(Initializer, older.Identity):
    """`gain` times the identity matrix."""

    def __init__(self, gain: Any = 1.0, dtype: Any = None) -> None:
        self.gain, self._given_dtype = gain, dtype


constant = Constant
glorot_normal, glorot_uniform = GlorotNormal, GlorotUniform
he_normal, he_uniform = HeNormal, HeUniform
identity = IdentityInitializer = Identity
lecun_normal, lecun_uniform = LecunNormal, LecunUniform
ones = one = Ones
orthogonal = OrthogonalInitializer = Orthogonal
random_normal = normal = RandomNormal
random_uniform = uniform = RandomUniform
truncated_normal = TruncatedNormal
variance_scaling = VarianceScaling
zeros = zero = Zeros

_family = Family("initializer", "initializers")
get, serialize, deserialize = _family.get, _family.serialize, _family.deserialize
