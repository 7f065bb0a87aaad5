"""tf.strings"""

from numbatf.ops.checks.printing import string_format as format
from numbatf.ops.text.characters import length, lower, substr, upper
from numbatf.ops.text.characters import string_strip as strip
from numbatf.ops.text.conversions import as_string
from numbatf.ops.text.conversions import string_to_number as to_number
from numbatf.ops.text.hashes import string_to_hash_bucket as to_hash_bucket
from numbatf.ops.text.hashes import string_to_hash_bucket_fast as to_hash_bucket_fast
from numbatf.ops.text.hashes import string_to_hash_bucket_strong as to_hash_bucket_strong
from numbatf.ops.text.joins import reduce_join, unsorted_segment_join
from numbatf.ops.text.joins import string_join as join
from numbatf.ops.text.patterns import regex_full_match, regex_replace
from numbatf.ops.text.splits import split
from numbatf.ops.text.unicode import unicode_transcode

__all__ = [
    "as_string",
    "format",
    "join",
    "length",
    "lower",
    "reduce_join",
    "regex_full_match",
    "regex_replace",
    "split",
    "strip",
    "substr",
    "to_hash_bucket",
    "to_hash_bucket_fast",
    "to_hash_bucket_strong",
    "to_number",
    "unicode_transcode",
    "unsorted_segment_join",
    "upper",
]
