# Written by `python -m tools.stubs`.
"""tf.contrib.deprecated"""
from numbatf.summary.older import audio_summary as audio_summary
from numbatf.summary.older import histogram_summary as histogram_summary
from numbatf.summary.older import image_summary as image_summary
from numbatf.summary.older import merge_all_summaries as merge_all_summaries
from numbatf.summary.older import merge_summary as merge_summary
from numbatf.summary.older import scalar_summary as scalar_summary
