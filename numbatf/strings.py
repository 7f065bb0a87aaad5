"""tf.strings"""

from numbatf.ops.checks.printing import string_format as format
from numbatf.ops.text.characters import length, lower, substr, upper
from numbatf.ops.text.characters import string_strip as strip
from numbatf.ops.text.code_points import (
    unicode_decode,
    unicode_decode_with_offsets,
    unicode_encode,
    unicode_split,
    unicode_split_with_offsets,
)
from numbatf.ops.text.conversions import as_string
from numbatf.ops.text.conversions import string_to_number as to_number
from numbatf.ops.text.grams import ngrams
from numbatf.ops.text.hashes import string_to_hash_bucket as to_hash_bucket
from numbatf.ops.text.hashes import string_to_hash_bucket_fast as to_hash_bucket_fast
from numbatf.ops.text.hashes import string_to_hash_bucket_strong as to_hash_bucket_strong
from numbatf.ops.text.joins import reduce_join, unsorted_segment_join
from numbatf.ops.text.joins import string_join as join
from numbatf.ops.text.patterns import regex_full_match, regex_replace
from numbatf.ops.text.scripts import unicode_script
from numbatf.ops.text.splits import bytes_split, split
from numbatf.ops.text.unicode import unicode_transcode
