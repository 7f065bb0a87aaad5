# Written by `python -m tools.stubs`.
"""The names of a SavedModel's files and collections."""
from builtins import int as _type_int
from builtins import str as _type_str
ASSETS_DIRECTORY: _type_str
ASSETS_KEY: _type_str
LEGACY_INIT_OP_KEY: _type_str
MAIN_OP_KEY: _type_str
SAVED_MODEL_FILENAME_PB: _type_str
SAVED_MODEL_FILENAME_PBTXT: _type_str
SAVED_MODEL_SCHEMA_VERSION: _type_int
VARIABLES_DIRECTORY: _type_str
VARIABLES_FILENAME: _type_str
