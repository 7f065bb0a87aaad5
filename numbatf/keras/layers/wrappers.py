"""Layers around another layer."""

import contextlib
from typing import Any

from numbatf import keras, ops
from numbatf.graph import nest
from numbatf.graph.shapes import TensorShape
from numbatf.keras.engine.layer import Layer
from numbatf.keras.engine.symbols import map_shapes, scope_name
from numbatf.keras.layers.builtin import Builtin, is_ragged
from numbatf.layers.specs import sizes_of

__all__ = ["TimeDistributed", "Wrapper"]


def inner_layer(config: Any, custom_objects: Any) -> Any:
    """The layer that a part of another's config describes."""
    return keras.layers.deserialize(config, custom_objects)


def build_inner(layer: Any, input_shape: Any, scoped: bool = False) -> None:
    """Builds a layer without calling it. If `scoped`, its name is part of its weights'."""
    if isinstance(layer, Layer) and not layer.built:
        with ops.name_scope(scope_name(layer.name)) if scoped else contextlib.nullcontext():
            layer.build(input_shape)
        layer.built = True


class Wrapper(Builtin):
    """A base for layers that change how `layer` is used."""

    def __init__(self, layer: Any, **kwargs: Any) -> None:
        if not isinstance(layer, Layer):
            raise ValueError(f"{type(self).__name__} wraps a Layer, not {layer!r}")
        super().__init__(**kwargs)
        self.layer: Any = layer

    def build(self, input_shape: Any = None) -> None:
        build_inner(self.layer, input_shape)
        self.built = True

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Any:
        return cls(**config | {"layer": inner_layer(config["layer"], custom_objects)})


def _folded(x: Any) -> Any:
    """Sequences as one batch of all their steps."""
    if x is None or is_ragged(x):
        return None if x is None else x.values
    return ops.reshape(x, [-1, *sizes_of(x)[2:]])


def _unfolded(y: Any, inputs: Any) -> Any:
    """A batch of steps as sequences like `inputs`."""
    first = nest.flatten(inputs)[0]
    if is_ragged(first):
        return first.with_values(y)
    return ops.reshape(y, [*sizes_of(first)[:2], *sizes_of(y)[1:]])


class TimeDistributed(Wrapper):
    """Applies a layer to each step of sequences [batch, time, ...]."""

    supports_masking = True

    def _step_shape(self, shape: TensorShape) -> TensorShape:
        if (shape.ndims or 0) < 3:
            raise ValueError(f"Layer {self.name} needs an input of rank 3 or more, not {shape}")
        return TensorShape([None]).concatenate(shape[2:])

    def build(self, input_shape: Any = None) -> None:
        super().build(map_shapes(self._step_shape, input_shape))

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        options = {"training": training}
        if mask is not None and self.layer._expects_mask_arg:
            options["mask"] = nest.map_structure(_folded, mask)
        outputs = self.layer(nest.map_structure(_folded, inputs), **options)
        return nest.map_structure(lambda y: _unfolded(y, inputs), outputs)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if is_ragged(nest.flatten(inputs)[0]):
            return mask
        own = None
        if self.layer.supports_masking or type(self.layer).compute_mask is not Layer.compute_mask:
            steps, masks = (nest.map_structure(_folded, x) for x in (inputs, mask))
            own = self.layer.compute_mask(steps, masks)
        if ops.is_tensor(own):
            return _unfolded(own, inputs)
        mask = nest.flatten(mask)[0]
        return None if mask is None else ops.reduce_any(mask, list(range(2, mask.shape.ndims)))
