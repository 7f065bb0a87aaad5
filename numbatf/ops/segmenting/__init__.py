"""Segment reductions, top_k and edit distance."""

from numbatf.ops.segmenting.distance import *
from numbatf.ops.segmenting.ordered import *
from numbatf.ops.segmenting.ranking import *
from numbatf.ops.segmenting.unsorted import *
