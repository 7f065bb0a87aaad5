# Written by `python -m tools.stubs`.
def lower(input, encoding='', name=None):
    """Each string in lower case: its ASCII letters, or with "utf-8" all of them."""
def regex_full_match(input, pattern, name=None):
    """Whether the whole of each string matches `pattern`."""
def regex_replace(input, pattern, rewrite, replace_global=True, name=None):
    """Replaces every match of `pattern`, or the first. In `rewrite`, \\1 to \\9 are its groups."""
def strip(input, name=None):
    """Each string without the whitespace at its ends."""
def to_hash_bucket_fast(input, num_buckets, name=None):
    """Each string's FarmHash fingerprint, modulo `num_buckets`."""
def to_hash_bucket_strong(input, num_buckets, key, name=None):
    """Each string's SipHash under a key of two integers, modulo `num_buckets`."""
def unicode_script(input, name=None):
    """ICU's number for the script of each code point, such as 25 for Latin and 0 for Common."""
def unicode_transcode(input, input_encoding, output_encoding, errors='replace', replacement_char=65533, replace_control_characters=False, name=None):
    """Each string in another encoding. What is ill-formed is replaced, ignored or an error."""
def upper(input, encoding='', name=None):
    """Each string in upper case: its ASCII letters, or with "utf-8" all of them."""
