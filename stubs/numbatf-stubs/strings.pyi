# Written by `python -m tools.stubs`.
"""tf.strings"""
from numbatf.ops.checks.printing import string_format as _format
from numbatf.ops.text.characters import length as length
from numbatf.ops.text.characters import lower as lower
from numbatf.ops.text.characters import string_strip as _strip
from numbatf.ops.text.characters import substr as substr
from numbatf.ops.text.characters import upper as upper
from numbatf.ops.text.code_points import unicode_decode as unicode_decode
from numbatf.ops.text.code_points import unicode_decode_with_offsets as unicode_decode_with_offsets
from numbatf.ops.text.code_points import unicode_encode as unicode_encode
from numbatf.ops.text.code_points import unicode_split as unicode_split
from numbatf.ops.text.code_points import unicode_split_with_offsets as unicode_split_with_offsets
from numbatf.ops.text.conversions import as_string as as_string
from numbatf.ops.text.conversions import string_to_number as _to_number
from numbatf.ops.text.grams import ngrams as ngrams
from numbatf.ops.text.hashes import string_to_hash_bucket as _to_hash_bucket
from numbatf.ops.text.hashes import string_to_hash_bucket_fast as _to_hash_bucket_fast
from numbatf.ops.text.hashes import string_to_hash_bucket_strong as _to_hash_bucket_strong
from numbatf.ops.text.joins import reduce_join as reduce_join
from numbatf.ops.text.joins import string_join as _join
from numbatf.ops.text.joins import unsorted_segment_join as unsorted_segment_join
from numbatf.ops.text.patterns import regex_full_match as regex_full_match
from numbatf.ops.text.patterns import regex_replace as regex_replace
from numbatf.ops.text.scripts import unicode_script as unicode_script
from numbatf.ops.text.splits import bytes_split as bytes_split
from numbatf.ops.text.splits import split as split
from numbatf.ops.text.unicode import unicode_transcode as unicode_transcode
format = _format
join = _join
strip = _strip
to_hash_bucket = _to_hash_bucket
to_hash_bucket_fast = _to_hash_bucket_fast
to_hash_bucket_strong = _to_hash_bucket_strong
to_number = _to_number
