# Written by `python -m tools.stubs`.
"""The usual tags of a SavedModel's MetaGraphs."""
from builtins import str as _type_str
GPU: _type_str
SERVING: _type_str
TPU: _type_str
TRAINING: _type_str
