# Written by `python -m tools.stubs`.
"""The keys and method names by which servers know a signature."""
from builtins import str as _type_str
CLASSIFY_INPUTS: _type_str
CLASSIFY_METHOD_NAME: _type_str
CLASSIFY_OUTPUT_CLASSES: _type_str
CLASSIFY_OUTPUT_SCORES: _type_str
DEFAULT_SERVING_SIGNATURE_DEF_KEY: _type_str
PREDICT_INPUTS: _type_str
PREDICT_METHOD_NAME: _type_str
PREDICT_OUTPUTS: _type_str
REGRESS_INPUTS: _type_str
REGRESS_METHOD_NAME: _type_str
REGRESS_OUTPUTS: _type_str
