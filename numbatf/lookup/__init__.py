"""tf.lookup"""

from numbatf.lookup import experimental
from numbatf.tables.initializers import (
    KeyValueTensorInitializer,
    TextFileIndex,
    TextFileInitializer,
)
from numbatf.tables.maps import StaticHashTable
from numbatf.tables.vocabularies import StaticVocabularyTable
