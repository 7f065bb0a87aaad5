"""Finds and decodes the features of serialized Example messages, which lie end to end.

No length in the data is trusted: every read stays inside the message that holds it.
"""

import numpy as np
from numba import int64, uint64

from numbatf_kernels.codegen import jit

STEPS, BYTES, FLOATS, INTEGERS = range(4)
"""What a key holds: a FeatureList, or else the list with that field number in a Feature."""
MISSING, MALFORMED, WRONG_KIND = -1, -2, -3
"""In place of a count of values."""

_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5


@jit.helper
def _varint(data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
    """The number, and the place after it, which is past `stop` if the number is cut short."""
    value, shift = uint64(0), uint64(0)
    while at < stop and shift < uint64(64):
        byte = uint64(data[uint64(at)])
        value |= (byte & uint64(127)) << shift
        at, shift = at + 1, shift + uint64(7)
        if byte < uint64(128):
            return int64(value), at
    return 0, stop + 1


@jit.helper
def _field(data: np.ndarray, at: int, stop: int) -> tuple[int, int, int]:
    """A field's tag, and where its content starts and ends. A bad one ends past `stop`."""
    tag, at = _varint(data, at, stop)
    wire, end = tag & 7, stop + 1
    if wire == _DELIMITED:
        length, at = _varint(data, at, stop)
        if 0 <= length <= stop - at:
            end = at + length
    elif wire == _VARINT:
        end = _varint(data, at, stop)[1]
    elif wire == _FIXED32:
        end = at + 4
    elif wire == _FIXED64:
        end = at + 8
    return tag, at, end if tag >= 8 else stop + 1


@jit.helper
def _search(data: np.ndarray, start: int, stop: int, names: np.ndarray, keys: np.ndarray) -> int:
    """The row of `keys` whose name is data[start:stop], or -1."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        first = keys[middle, 0]
        order, at = stop - start - (keys[middle, 1] - first), 0
        while order == 0 and at < stop - start:
            order = int64(data[uint64(start + at)]) - int64(names[uint64(first + at)])
            at += 1
        if order == 0:
            return middle
        low, high = (middle + 1, high) if order > 0 else (low, middle)
    return -1


@jit.helper
def _locate(
    data: np.ndarray,
    at: int,
    stop: int,
    names: np.ndarray,
    keys: np.ndarray,
    cells: np.ndarray,
    row: int,
) -> bool:
    """Notes the place of each wanted value of a map. Returns whether the map is well formed."""
    while at < stop:
        tag, inner, at = _field(data, at, stop)
        if at > stop:
            return False
        if tag == 8 + _DELIMITED:
            name, value = (0, 0), (at, at)
            while inner < at:
                tag, start, inner = _field(data, inner, at)
                if inner > at:
                    return False
                if tag == 8 + _DELIMITED:
                    name = start, inner
                elif tag == 16 + _DELIMITED:
                    value = start, inner
            key = _search(data, name[0], name[1], names, keys)
            # Of two entries for one key the later counts, unless it has no value.
            if key >= 0 and (value[0] < value[1] or cells[key, row, 0] < 0):
                cells[key, row, 0], cells[key, row, 1] = value
    return True


@jit.helper
def _decode(
    data: np.ndarray, at: int, stop: int, kind: int, words: np.ndarray, raw: np.ndarray, used: int
) -> tuple[int, int]:
    """Appends a feature's values, as far as there is room. Returns their count and the new `used`.

    `raw` is the bytes of `words`, of which `used` are taken. Bytes and steps give start and stop.
    """
    if at < 0 or (at == stop and kind != STEPS):
        return MISSING, used
    if kind != STEPS:
        tag, at, end = _field(data, at, stop)
        if end > stop or tag & 7 != _DELIMITED:
            return MALFORMED, used
        if tag >> 3 != kind:
            return WRONG_KIND, used
        stop = end
    count, room = 0, len(raw)
    while at < stop:
        tag, start, at = _field(data, at, stop)
        is_packed = tag == 8 + _DELIMITED
        if at > stop:
            return MALFORMED, used
        if kind == FLOATS and (tag == 8 + _FIXED32 or (is_packed and (at - start) & 3 == 0)):
            if used + at - start <= room:
                for byte in range(at - start):
                    raw[uint64(used + byte)] = data[uint64(start + byte)]
            count, used = count + (at - start >> 2), used + at - start
        elif kind == INTEGERS and (is_packed or tag == 8 + _VARINT):
            while start < at:
                value, start = _varint(data, start, at)
                if start > at:
                    return MALFORMED, used
                if used + 8 <= room:
                    words[uint64(used >> 3)] = value
                count, used = count + 1, used + 8
        elif kind <= BYTES and is_packed:
            if used + 16 <= room:
                words[used >> 3], words[(used >> 3) + 1] = start, at
            count, used = count + 1, used + 16
        else:
            return MALFORMED, used
    return count, used


@jit.kernel()
def parse(
    data: np.ndarray,
    ends: np.ndarray,
    field: int,
    names: np.ndarray,
    keys: np.ndarray,
    cells: np.ndarray,
    totals: np.ndarray,
    words: np.ndarray,
    raw: np.ndarray,
) -> int:
    """Decodes the map in `field` of each message. With no `ends`, `cells` gives the places.

    keys[k] is (start, stop, kind), for a name in `names`. They are sorted by length, then by bytes.
    cells[k, row] gets (start, stop, count). totals[k] gets the first and last byte of the key's
    values in `raw`, and the least and the greatest count. Returns the number of bytes that all the
    values take, which `raw` may have been too short for, or ~row if a message is malformed.
    """
    at = 0
    for row in range(len(ends)):
        for key in range(len(keys)):
            cells[key, row, 0] = -1
        while at < ends[row]:
            tag, start, at = _field(data, at, ends[row])
            if at > ends[row]:
                return ~row
            if tag == 8 * field + _DELIMITED and not _locate(
                data, start, at, names, keys, cells, row
            ):
                return ~row
    used = 0
    for key in range(len(keys)):
        totals[key, 0], least, most = used, 1 << 62, 0
        for row in range(cells.shape[1]):
            start, stop = cells[key, row, 0], cells[key, row, 1]
            count, used = _decode(data, start, stop, keys[key, 2], words, raw, used)
            cells[key, row, 2], least, most = count, min(least, count), max(most, count)
        totals[key, 1], totals[key, 2], totals[key, 3] = used, least, most
        used = used + 7 & -8
    return used
