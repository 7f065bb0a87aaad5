"""tf.strings, whose functions here also take ragged tensors."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.ops import uneven
from numbatf.ops.text import (
    characters,
    conversions,
    hashes,
    joins,
    patterns,
    scripts,
    splits,
    unicode,
)
from numbatf.ops.uneven.tensors import RaggedTensor
from numbatf.version2.common import Name, has_ragged
from numbatf.version2.elementwise import applied, over_values


@over_values
def length(input: Any, unit: str = "BYTE", name: Name = None) -> Tensor:
    """The length of each string, in units of "BYTE" or "UTF8_CHAR"."""
    return characters.length(input, name, unit)


@over_values
def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: Name = None) -> Tensor:
    """`len` units of each string, from `pos` on."""
    return characters.substr(input, pos, len, name, unit)


@over_values
def to_number(input: Any, out_type: Any = dtypes.float32, name: Name = None) -> Tensor:
    """The number that each string spells."""
    return conversions.string_to_number(input, out_type, name)


@over_values
def to_hash_bucket(input: Any, num_buckets: int, name: Name = None) -> Tensor:
    """Each string's hash, below `num_buckets`."""
    return hashes.string_to_hash_bucket(input, num_buckets, name)


def join(inputs: Any, separator: str = "", name: Name = None) -> Any:
    """The matching strings of several tensors, joined. Scalars go with all."""
    if has_ragged(inputs):
        return applied(lambda *flat: joins.string_join(flat, separator, name), *inputs)
    return joins.string_join(
        ops.unstack(inputs) if ops.is_tensor(inputs) else inputs, separator, name
    )


def reduce_join(
    inputs: Any, axis: Any = None, keepdims: bool = False, separator: str = "", name: Name = None
) -> Any:
    """The strings along `axis`, or else all of them, joined."""
    if isinstance(inputs, RaggedTensor):
        return uneven.reducing.reduce_join(inputs, axis, keepdims, separator)
    return joins.reduce_join(inputs, axis, keepdims, separator, name)


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: Name = None) -> Any:
    """The parts of each string along a new ragged axis. By default white space separates them."""
    return splits.split(input, sep, maxsplit, "RaggedTensor", name=name)


decode_base64 = over_values(conversions.decode_base64)
encode_base64 = over_values(conversions.encode_base64)
lower = over_values(characters.lower)
regex_full_match = over_values(patterns.regex_full_match)
regex_replace = over_values(patterns.regex_replace)
strip = over_values(characters.string_strip)
to_hash_bucket_fast = over_values(hashes.string_to_hash_bucket_fast)
to_hash_bucket_strong = over_values(hashes.string_to_hash_bucket_strong)
unicode_transcode = over_values(unicode.unicode_transcode)
upper = over_values(characters.upper)
unicode_script = over_values(scripts.unicode_script)
