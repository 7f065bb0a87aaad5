# Written by `python -m tools.stubs`.
from typing import Any as _type_Any
class SummaryDescription(_type_Any):
    """The protocol buffer tensorflow.SummaryDescription. Its fields: type_hint."""
class TaggedRunMetadata(_type_Any):
    """The protocol buffer tensorflow.TaggedRunMetadata. Its fields: tag, run_metadata."""
