"""tf.lookup.experimental"""

from numbatf.tables import maps as _maps

DenseHashTable, MutableHashTable = _maps.MutableDenseHashTable, _maps.MutableHashTable
