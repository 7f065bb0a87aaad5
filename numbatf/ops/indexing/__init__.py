"""Gathers, scatters, and other rearrangements of elements."""

from numbatf.ops.indexing.blocks import *
from numbatf.ops.indexing.gathering import *
from numbatf.ops.indexing.grids import *
from numbatf.ops.indexing.padding import *
from numbatf.ops.indexing.partitioning import *
from numbatf.ops.indexing.passing import *
from numbatf.ops.indexing.patches import *
from numbatf.ops.indexing.reordering import *
from numbatf.ops.indexing.scattering import *
