"""The names at the top of tf.keras."""

from numbatf.keras.engine.layer import Layer

__all__ = ["Layer"]
