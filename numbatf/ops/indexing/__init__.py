"""Gathers, scatters, and other rearrangements of elements."""

from numbatf.ops.indexing.gathering import *
from numbatf.ops.indexing.padding import *
from numbatf.ops.indexing.partitioning import *
from numbatf.ops.indexing.reordering import *
from numbatf.ops.indexing.scattering import *
