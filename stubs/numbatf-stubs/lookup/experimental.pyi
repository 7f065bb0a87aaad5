# Written by `python -m tools.stubs`.
"""tf.lookup.experimental"""
from numbatf.tables.maps import MutableDenseHashTable as _DenseHashTable
from numbatf.tables.maps import MutableHashTable as MutableHashTable
DenseHashTable = _DenseHashTable
