# Written by `python -m tools.stubs`.
"""tf.python_io"""
from numbatf.formats.record_files import TFRecordCompressionType as TFRecordCompressionType
from numbatf.formats.record_files import TFRecordOptions as TFRecordOptions
from numbatf.formats.record_files import TFRecordWriter as TFRecordWriter
from numbatf.formats.record_files import tf_record_iterator as tf_record_iterator
