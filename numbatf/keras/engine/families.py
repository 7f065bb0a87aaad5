"""The layers and models that a config may name."""

from numbatf.keras.serialization import Family

LAYERS = Family("layer", "layers", "models", "engine.op_layers", "layers.cell_wrappers")
