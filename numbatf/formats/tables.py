"""LevelDB's sorted table, in which both kinds of checkpoint keep their entries.

A table is blocks of keys and values, a block that gives each one's last key and place, and a footer
that gives the place of that. A key is stored as what it adds to a prefix of the key before it.
Damage raises ValueError, which the caller explains.
"""

import bisect
import os
import struct
from collections.abc import Iterable, Iterator
from typing import IO, Any

from numbatf.formats.records import masked_crc

Place = tuple[int, int]  # a block's offset and size
Value = bytes | memoryview

_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_SIZE = 48
_TRAILER_SIZE = 5  # after a block: its compression, and a checksum
_PLAIN, _SNAPPY = 0, 1
_BLOCK_SIZE = 1 << 18
_MOST_GROWTH = 64  # neither Snappy nor shared prefixes make a sound block grow this many times
_WORD = struct.Struct("<I")


def varint(number: int) -> bytes:
    """A number in groups of 7 bits, the lowest first."""
    digits = bytearray()
    while number >= 0x80:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*digits, number])


def read_varints(data: bytes | memoryview, at: int, count: int) -> tuple[list[int], int]:
    """The `count` numbers that start at `at`, and where they end."""
    numbers: list[int] = []
    number = shift = 0
    while len(numbers) < count:
        if at >= len(data) or shift > 63:
            raise ValueError("a number is cut short or too long")
        byte, at = data[at], at + 1
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers, at


def write(file: IO[bytes], entries: Iterable[tuple[bytes, bytes]]) -> None:
    """Writes a table of `entries`, whose keys must rise."""
    index, pending, size = [], [], 0
    for key, value in entries:
        pending.append((key, value))
        size += len(key) + len(value)
        if size >= _BLOCK_SIZE:
            index.append((key, _write_block(file, pending)))
            pending, size = [], 0
    if pending:
        index.append((pending[-1][0], _write_block(file, pending)))
    places = _write_block(file, []) + _write_block(file, index)
    file.write(places.ljust(_FOOTER_SIZE - len(_MAGIC), b"\0") + _MAGIC)


def _write_block(file: IO[bytes], entries: list[tuple[bytes, bytes]]) -> bytes:
    """Returns the block's place. No key shares a prefix, so a search can start at any."""
    block, starts = bytearray(), []
    for key, value in entries:
        starts.append(len(block))
        block += b"\0" + varint(len(key)) + varint(len(value)) + key
        block += value
    starts = starts or [0]
    block += struct.pack(f"<{len(starts) + 1}IB", *starts, len(starts), _PLAIN)
    place = varint(file.tell()) + varint(len(block) - 1)
    file.write(block)
    file.write(_WORD.pack(masked_crc(block)))
    return place


class Table:
    """A table in a file. It reads a block when that is asked for, and keeps the latest."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._latest: tuple[Place | None, dict[bytes, Value]] = None, {}
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _FOOTER_SIZE))
            footer = file.read(_FOOTER_SIZE)
        if len(footer) < _FOOTER_SIZE or not footer.endswith(_MAGIC):
            raise ValueError("it does not end as a checkpoint does: it is cut short, or not one")
        (*_, offset, size), _ = read_varints(footer, 0, 4)
        index = self._block((offset, size))
        self._last_keys, self._places = list(index), []
        end = 0
        for value in index.values():
            (offset, size), _ = read_varints(value, 0, 2)
            if offset < end:
                raise ValueError("its blocks overlap")
            self._places.append((offset, size))
            end = offset + size + _TRAILER_SIZE

    def __iter__(self) -> Iterator[tuple[bytes, Value]]:
        for place in self._places:
            yield from self._block(place).items()

    def get(self, key: bytes) -> Value | None:
        """The value of `key`, or None."""
        at = bisect.bisect_left(self._last_keys, key)
        return self._block(self._places[at]).get(key) if at < len(self._places) else None

    def _block(self, place: Place) -> dict[bytes, Value]:
        latest, entries = self._latest
        if place != latest:
            # A large block holds one tensor, which is not asked for again and must not be copied.
            contents, is_small = self._contents(*place), place[1] < 4 * _BLOCK_SIZE
            entries = _entries(bytes(contents) if is_small else contents)
            self._latest = (place, entries) if is_small else (None, {})
        return entries

    def _contents(self, offset: int, size: int) -> memoryview:
        with open(self.path, "rb") as file:
            if offset + size + _TRAILER_SIZE > os.fstat(file.fileno()).st_size:
                raise ValueError(f"the block at byte {offset} reaches past the end")
            file.seek(offset)
            block, checksum = file.read(size + 1), file.read(_WORD.size)
        if checksum != _WORD.pack(masked_crc(block)):
            raise ValueError(f"the block at byte {offset} does not match its checksum")
        contents = memoryview(block)[:-1]
        if block[-1] not in (_PLAIN, _SNAPPY):
            raise ValueError(f"the block at byte {offset} has an unknown compression")
        return _decompressed(contents) if block[-1] == _SNAPPY else contents


def _decompressed(data: memoryview) -> memoryview:
    import cramjam

    (size,), _ = read_varints(data, 0, 1)
    if size > _MOST_GROWTH * len(data):
        raise ValueError(f"a block of {len(data)} bytes claims to hold {size}")
    try:
        return memoryview(bytes(cramjam.snappy.decompress_raw(bytes(data))))
    except cramjam.DecompressionError as error:
        raise ValueError(f"a block does not decompress: {error}") from None


def _entries(block: Any) -> dict[bytes, Value]:
    # At the end are places where a search can start, and their count.
    end = len(block) - _WORD.size * (1 + int.from_bytes(block[-_WORD.size :], "little"))
    entries, key, at, room = {}, b"", 0, _MOST_GROWTH * len(block)
    while at < end:
        shared, added, size = block[at], block[at + 1], block[at + 2]
        if shared | added | size < 0x80:
            at += 3
        else:
            (shared, added, size), at = read_varints(block, at, 3)
        room -= shared
        if shared > len(key) or room < 0:
            break
        key, at = key[:shared] + block[at : at + added], at + added
        entries[key], at = block[at : at + size], at + size
    if at != end or room < 0:
        raise ValueError("the entries of a block do not fit it")
    return entries
