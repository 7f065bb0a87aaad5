# Written by `python -m tools.stubs`.
"""tf.lookup"""
from numbatf.lookup import experimental as experimental
from numbatf.tables.initializers import KeyValueTensorInitializer as KeyValueTensorInitializer
from numbatf.tables.initializers import TextFileIndex as TextFileIndex
from numbatf.tables.initializers import TextFileInitializer as TextFileInitializer
from numbatf.tables.maps import StaticHashTable as StaticHashTable
from numbatf.tables.vocabularies import StaticVocabularyTable as StaticVocabularyTable
