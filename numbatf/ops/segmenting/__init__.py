"""Segment reductions, top_k and edit distance."""

from numbatf.ops.segmenting.unsorted import *
