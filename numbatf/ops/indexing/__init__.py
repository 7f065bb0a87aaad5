"""Gathers, scatters, and other rearrangements of elements."""

from numbatf.ops.indexing.gathering import *
