"""The table that `Model.summary` prints."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from numbatf.keras.engine.owner import unique


def _amount(weights: Iterable[Any]) -> str:
    weights = unique(weights)
    counts = [weight.shape.num_elements() for weight in weights]
    size: float = sum(n * weight.dtype.size for n, weight in zip(counts, weights, strict=True))
    for unit in "Byte", "KB", "MB", "GB", "TB":  # noqa: B007
        if size < 1024:
            break
        size /= 1024
    return f"{sum(counts)} ({size:.2f} {unit})"


def _is_chain(model: Any) -> bool:
    """Whether each layer has one input and one use, so that connections need not be shown."""
    network = model._keras_network
    if network is None or hasattr(model, "_stacked_layers"):
        return True
    parents = [network.parents(node) for node in network.nodes if not node.is_input]
    used = [parent for own in parents for parent in own]
    once = len(network.nodes) == len(network.layers) == len(parents) + 1
    return once and len(used) == len(set(used)) == len(parents)


class Table:
    """The rows for one model's layers."""

    def __init__(
        self, model: Any, line_length: int | None, positions: Any, show_trainable: bool
    ) -> None:
        self.model, self.show_trainable = model, show_trainable
        self.is_chain = _is_chain(model)
        self.headings = ["Layer (type)", "Output Shape", "Param #"]
        self.headings += [] if self.is_chain else ["Connected to"]
        self.width = line_length or (65 if self.is_chain else 98)
        positions = positions or ([0.45, 0.85, 1.0] if self.is_chain else [0.3, 0.6, 0.7, 1.0])
        self.ends = [int(self.width * end) if positions[-1] <= 1 else end for end in positions]
        if show_trainable:
            self.width += 11
            self.ends.append(self.width)
            self.headings.append("Trainable")

    def lines(self, expand_nested: bool, layer_range: Any) -> Iterator[str]:
        model = self.model
        yield f'Model: "{model.name}"'
        yield "_" * self.width
        yield from self._row(self.headings, 0)
        yield "=" * self.width
        for layer in _between(model.layers, layer_range):
            yield from self._layer(layer, 0, expand_nested)
            yield from self._gap(layer, 0, expand_nested)
        yield "=" * self.width
        learned, fixed = model.trainable_weights, model.non_trainable_weights
        yield f"Total params: {_amount(learned + fixed)}"
        yield f"Trainable params: {_amount(learned)}"
        yield f"Non-trainable params: {_amount(fixed)}"
        yield "_" * self.width

    def _layer(self, layer: Any, level: int, expand_nested: bool) -> Iterator[str]:
        try:
            shape = layer.output_shape
        except AttributeError:
            shape = "multiple"
        count = layer.count_params() if layer.built else "0 (unused)"
        fields = [f"{layer.name} ({type(layer).__name__})", shape, count]
        fields += [] if self.is_chain else [self._connections(layer)]
        fields += ["Y" if layer.trainable else "N"] * self.show_trainable
        yield from self._row(fields, level)
        if expand_nested and getattr(layer, "layers", None):
            yield self._rule("¯", level + 1)
            for at, inner in enumerate(layer.layers, 1):
                yield from self._layer(inner, level + 1, expand_nested)
                if at < len(layer.layers):
                    yield from self._gap(inner, level + 1, expand_nested)
            yield self._rule("¯", level)

    def _gap(self, layer: Any, level: int, expand_nested: bool) -> Iterator[str]:
        if not (expand_nested and getattr(layer, "layers", None)):
            yield self._rule(" ", level)

    def _rule(self, fill: str, level: int) -> str:
        return "|" * level + fill * (self.width - 2 * level) + "|" * level

    def _connections(self, layer: Any) -> list[str]:
        network = self.model._keras_network
        histories = [
            network.source(tensor)._keras_history
            for node in layer._inbound_nodes
            if node in network.nodes
            for tensor in node.keras_inputs
        ]
        return [f"{source.name}[{call}][{index}]" for source, call, index in histories]

    def _row(self, fields: list[Any], level: int) -> Iterator[str]:
        """A field that is too long for its column goes on in the next line."""
        rest, last = list(map(str, fields)), len(self.ends) - 1
        while any(rest):
            line = ""
            for column, (start, end) in enumerate(zip([0, *self.ends], self.ends, strict=False)):
                room = end - start - (level if column == last else 2)
                room = max(room - (self.show_trainable and column == last - 1), 1)
                text = rest[column]
                # Lists of shapes or of connections break after an item.
                breaks = [
                    text[:room].find(mark) + len(mark)
                    for mark in ("),", "},", "],", "',")
                    if mark in text[:room]
                ]
                cut = min(breaks, default=room)
                if column == 0:
                    cut = min(cut, room - level - 1) or 1
                    line += "|" * level + " "
                line, rest[column] = (line + text[:cut]).ljust(end)[:end], text[cut:]
            yield line[: len(line) - level] + "|" * level


def _between(layers: list[Any], patterns: Any) -> list[Any]:
    """The layers from the first whose name matches one pattern to the last that does the other."""
    if patterns is None:
        return layers
    found = [[at for at, x in enumerate(layers) if re.match(each, x.name)] for each in patterns]
    if len(found) != 2 or not all(found):
        raise ValueError(f"layer_range must be two patterns that match layers' names: {patterns}")
    ends = sorted([min(found[0]), max(found[1])])
    return layers[ends[0] : ends[1] + 1]
