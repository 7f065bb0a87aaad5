"""tf.strings, as TensorFlow 2 has it."""

from numbatf.strings import (
    bytes_split,
    format,
    ngrams,
    unicode_decode,
    unicode_decode_with_offsets,
    unicode_encode,
    unicode_split,
    unicode_split_with_offsets,
    unsorted_segment_join,
)
from numbatf.version2.elementwise import as_string
from numbatf.version2.text import (
    join,
    length,
    lower,
    reduce_join,
    regex_full_match,
    regex_replace,
    split,
    strip,
    substr,
    to_hash_bucket,
    to_hash_bucket_fast,
    to_hash_bucket_strong,
    to_number,
    unicode_script,
    unicode_transcode,
    upper,
)
