# Written by `python -m tools.stubs`.
"""tf.strings, as TensorFlow 2 has it."""
from numbatf._made import compat_v2_strings as _in_compat_v2_strings
from numbatf.ops.checks.printing import string_format as _format
from numbatf.ops.text.code_points import unicode_decode as unicode_decode
from numbatf.ops.text.code_points import unicode_decode_with_offsets as unicode_decode_with_offsets
from numbatf.ops.text.code_points import unicode_encode as unicode_encode
from numbatf.ops.text.code_points import unicode_split as unicode_split
from numbatf.ops.text.code_points import unicode_split_with_offsets as unicode_split_with_offsets
from numbatf.ops.text.grams import ngrams as ngrams
from numbatf.ops.text.joins import unsorted_segment_join as unsorted_segment_join
from numbatf.ops.text.splits import bytes_split as bytes_split
from numbatf.version2.elementwise import as_string as as_string
from numbatf.version2.text import join as join
from numbatf.version2.text import length as length
from numbatf.version2.text import reduce_join as reduce_join
from numbatf.version2.text import split as split
from numbatf.version2.text import substr as substr
from numbatf.version2.text import to_hash_bucket as to_hash_bucket
from numbatf.version2.text import to_number as to_number
format = _format
lower = _in_compat_v2_strings.lower
regex_full_match = _in_compat_v2_strings.regex_full_match
regex_replace = _in_compat_v2_strings.regex_replace
strip = _in_compat_v2_strings.strip
to_hash_bucket_fast = _in_compat_v2_strings.to_hash_bucket_fast
to_hash_bucket_strong = _in_compat_v2_strings.to_hash_bucket_strong
unicode_script = _in_compat_v2_strings.unicode_script
unicode_transcode = _in_compat_v2_strings.unicode_transcode
upper = _in_compat_v2_strings.upper
