"""Diagrams of models, drawn by Graphviz through pydot."""

import importlib
import importlib.util
import itertools
import os
import shutil
import sys
from typing import Any

from numbatf import keras
from numbatf.graph import nest

__all__ = ["model_to_dot", "plot_model"]

_MISSING = (
    "You must install pydot (`pip install pydot`) and install graphviz (see instructions at "
    "https://graphviz.gitlab.io/download/) for plot_model to work."
)


def _label(layer: Any, shown: dict[str, bool]) -> str:
    def shapes(side: str) -> str:
        tensors = [getattr(node, side) for node in layer._inbound_nodes[:1]]
        found = [tuple(x.shape.as_list()) for x in nest.flatten(tensors) if hasattr(x, "shape")]
        return ", ".join(map(str, found)) or "?"

    activation = getattr(layer, "activation", None)
    lines = {
        "name": layer.name,
        "kind": type(layer).__name__,
        "activation": getattr(activation, "__name__", None),
        "dtype": layer.dtype,
        "trainable": "trainable" if layer.trainable else "frozen",
        "shapes": f"input: {shapes('input_tensors')}\noutput: {shapes('output_tensors')}",
    }
    text = "\n".join(line for key, line in lines.items() if line and shown.get(key, True))
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n"))


def _draw(pydot: Any, graph: Any, model: Any, shown: dict[str, bool], expand: bool) -> None:
    def end(layer: Any, at: int) -> str:
        inner = getattr(layer, "layers", None) if expand else None
        return end(inner[at], at) if inner else str(id(layer))

    layers = model.layers
    # A Sequential that was built by a call has no nodes to tell the order.
    chain = itertools.pairwise(layers) if isinstance(model, keras.Sequential) else ()
    edges = dict.fromkeys((end(source, -1), end(layer, 0)) for source, layer in chain)
    for layer in layers:
        if expand and getattr(layer, "layers", None):
            cluster = pydot.Cluster(str(id(layer)), style="dashed", label=_label(layer, shown))
            _draw(pydot, cluster, layer, shown, expand)
            graph.add_subgraph(cluster)
        else:
            graph.add_node(pydot.Node(str(id(layer)), label=_label(layer, shown), shape="box"))
        for node in layer._inbound_nodes:
            for source in nest.flatten(node.inbound_layers):
                if any(source is other for other in layers):
                    edges[end(source, -1), end(layer, 0)] = None
    for edge in edges:
        graph.add_edge(pydot.Edge(*edge))


def model_to_dot(
    model: Any,
    show_shapes: bool = False,
    show_dtype: bool = False,
    show_layer_names: bool = True,
    rankdir: str = "TB",
    expand_nested: bool = False,
    dpi: int = 96,
    *,
    show_layer_activations: bool = False,
    show_trainable: bool = False,
) -> Any:
    """A pydot graph with a box for each layer."""
    if not model.built:
        raise ValueError("Build the model first, with `build()` or by calling it on some data")
    pydot = importlib.import_module("pydot")
    shown = {
        "name": show_layer_names,
        "activation": show_layer_activations,
        "dtype": show_dtype,
        "trainable": show_trainable,
        "shapes": show_shapes,
    }
    graph = pydot.Dot(rankdir=rankdir, dpi=dpi)
    _draw(pydot, graph, model, shown, expand_nested)
    return graph


def plot_model(model: Any, to_file: Any = "model.png", *args: Any, **kwargs: Any) -> Any:
    """Writes the picture of `model_to_dot`, which takes the other arguments, and shows it in a
    notebook. Without pydot and Graphviz, it only says how to get them."""
    if importlib.util.find_spec("pydot") is None or shutil.which("dot") is None:
        print(_MISSING)
        return None
    path = os.fspath(to_file)
    kind = os.path.splitext(path)[1][1:] or "png"
    model_to_dot(model, *args, **kwargs).write(path, format=kind)
    display = sys.modules.get("IPython.display")
    return display.Image(filename=path) if display and kind in ("png", "jpg", "jpeg") else None
