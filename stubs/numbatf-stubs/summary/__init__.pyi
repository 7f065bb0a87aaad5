# Written by `python -m tools.stubs`.
"""tf.summary"""
from numbatf._made import numbatf as _in_numbatf
from numbatf._made import summary as _in_summary
from numbatf.summary.functions import all_v2_summary_ops as all_v2_summary_ops
from numbatf.summary.functions import audio as audio
from numbatf.summary.functions import get_summary_description as get_summary_description
from numbatf.summary.functions import histogram as histogram
from numbatf.summary.functions import image as image
from numbatf.summary.functions import merge as merge
from numbatf.summary.functions import merge_all as merge_all
from numbatf.summary.functions import scalar as scalar
from numbatf.summary.functions import tensor_summary as tensor_summary
from numbatf.summary.functions import text as text
from numbatf.summary.writers import FileWriter as FileWriter
from numbatf.summary.writers import FileWriterCache as FileWriterCache
Event = _in_numbatf.Event
SessionLog = _in_numbatf.SessionLog
Summary = _in_numbatf.Summary
SummaryDescription = _in_summary.SummaryDescription
TaggedRunMetadata = _in_summary.TaggedRunMetadata
