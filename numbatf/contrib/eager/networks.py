"""Layers that are made of others, and their Saver, from before Keras models took their place."""

import inspect
from collections.abc import Iterable
from typing import Any

from numbatf import checkpoints
from numbatf.layers.base import Layer
from numbatf.runtime.modes import executing_eagerly


class Network(Layer):
    """A layer whose weights include those of the layers that it gives to `track_layer`."""

    def __init__(self, name: Any = None) -> None:
        super().__init__(name=name)
        self._layers: list[Layer] = []

    def track_layer(self, layer: Any) -> Any:
        """Makes a layer a part of the network, and returns it."""
        if not isinstance(layer, Layer):
            raise TypeError(f"A Network tracks a tf.layers.Layer or another Network, not {layer!r}")
        if layer not in self._layers:
            self._layers.append(layer)
        return layer

    @property
    def layers(self) -> list[Layer]:
        return list(self._layers)

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        """The layer that has this name, or was tracked at this index."""
        if (name is None) == (index is None):
            raise ValueError("get_layer takes either a name or an index")
        for at, layer in enumerate(self._layers):
            if at == index or layer.name == name:
                return layer
        raise ValueError(f"Network {self.name} has no layer {name or index!r}")

    def _gathered(self, what: str) -> list[Any]:
        own = getattr(super(), what)
        inner = [item for layer in self._layers for item in getattr(layer, what)]
        return list({id(item): item for item in own + inner}.values())

    @property
    def trainable_weights(self) -> list[Any]:
        return self._gathered("trainable_weights")

    @property
    def non_trainable_weights(self) -> list[Any]:
        return self._gathered("non_trainable_weights")

    @property
    def losses(self) -> list[Any]:
        return self._gathered("losses")


class Sequential(Network):
    """Layers and functions, each of which gets the output of the one before."""

    def __init__(self, layers_funcs: Iterable[Any] | None = None, name: Any = None) -> None:
        super().__init__(name)
        self._steps: list[Any] = []
        for step in layers_funcs or ():
            self.add(step)

    def add(self, layer_func: Any) -> None:
        """Appends a layer or a function."""
        if not callable(layer_func):
            raise TypeError(f"A Sequential takes layers and functions, not {layer_func!r}")
        if isinstance(layer_func, Layer):
            self.track_layer(layer_func)
        self._steps.append(layer_func)

    def call(self, inputs: Any, training: Any = None) -> Any:
        """`training`, if given, goes to each step that takes it."""
        for step in self._steps:
            takes = inspect.signature(step.call if isinstance(step, Layer) else step).parameters
            is_told = training is not None and "training" in takes
            inputs = step(inputs, training=training) if is_told else step(inputs)
        return inputs


class Saver:
    """A `tf.train.Saver` that needs no Session."""

    def __init__(self, var_list: Any) -> None:
        if not executing_eagerly():
            raise RuntimeError("tfe.Saver needs eager execution; use tf.train.Saver")
        self._saver = checkpoints.Saver(var_list)

    def save(self, file_prefix: Any, global_step: Any = None) -> str | None:
        """Saves the variables, and returns the path to restore them from."""
        return self._saver.save(None, file_prefix, global_step)

    def restore(self, file_prefix: Any) -> None:
        """Gives the variables the values in a checkpoint."""
        self._saver.restore(None, file_prefix)
