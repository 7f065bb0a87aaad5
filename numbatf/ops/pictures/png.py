"""PNG files. Pillow unpacks the rows, but checks no data's sum and keeps 16 bits only of grey."""

import collections
import io
import struct
import zlib

import numpy as np
from PIL import Image

from numbatf.ops.pictures.pixels import as_array, as_picture, check_size, reading, with_channels

MAGIC = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">IIBBBBB")
_PALETTE = 3
_MOST_GROWTH = 1032  # of a deflated stream
_MODES = {0: "L", 2: "RGB", _PALETTE: "P", 4: "LA", 6: "RGBA"}
_DEPTHS = {0: (1, 2, 4, 8, 16), _PALETTE: (1, 2, 4, 8)}
# The first column and row of each interlaced pass, and its steps.
_PASSES = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
_PASSES += [(0, 1, 1, 2)]


def _chunks(data: bytes) -> dict[bytes, bytes]:
    """The contents of each kind of chunk, up to the end mark."""
    found, at, view = collections.defaultdict(list), len(MAGIC), memoryview(data)
    while b"IEND" not in found:
        end = at + 8 + int.from_bytes(view[at : at + 4])
        if end + 4 > len(data):
            raise ValueError("it is cut short")
        kind = data[at + 4 : at + 8]
        if zlib.crc32(view[at + 4 : end]) == int.from_bytes(view[end : end + 4]):
            found[kind].append(view[at + 8 : end])
        elif not kind[:1].islower():  # a chunk that the picture cannot do without
            raise ValueError(f"the checksum of its {kind!r} chunk is wrong")
        at = end + 4
    return {kind: b"".join(parts) for kind, parts in found.items()}


def _samples(chunks: dict[bytes, bytes], wants_alpha: bool) -> np.ndarray:
    """What the file holds, in 8 or 16 bits, with a palette's colours looked up."""
    width, height, depth, kind, _, _, interlaced = _HEADER.unpack(chunks.get(b"IHDR", b""))
    if kind not in _MODES or depth not in _DEPTHS.get(kind, (8, 16)):
        raise ValueError(f"there is no colour type {kind} with {depth} bits")
    mode, stream = _MODES[kind], chunks.get(b"IDAT", b"")
    check_size(width, height, _MOST_GROWTH * len(stream) * 8 // (depth * len(mode)))

    def unpacked(mode: str, layout: str) -> np.ndarray:
        size = (width, height)
        return as_array(Image.frombytes(mode, size, stream, "zip", layout, interlaced))

    if depth == 16 and len(mode) > 2:
        # Read as little-endian, each sample gives its other byte.
        high, low = (unpacked(mode, f"{mode};16{order}") for order in "BL")
        pixels = high.astype(np.uint16) << 8 | low
    elif depth == 16:
        same_width = "LA" if mode == "L" else "RGBA"
        pixels = unpacked(same_width, same_width).view(">u2").astype(np.uint16)
    else:
        pixels = unpacked(mode, mode) if depth == 8 else unpacked("P", f"P;{depth}")
    # Pillow leaves rows black, without a word, if the stream ends before they do.
    if interlaced or not pixels[-1].any():
        passes = _PASSES if interlaced else [(0, 0, 1, 1)]
        grids = [(len(range(x, width, dx)), len(range(y, height, dy))) for x, y, dx, dy in passes]
        length = sum(rows * (1 - -count * len(mode) * depth // 8) for count, rows in grids if count)
        if len(zlib.decompressobj().decompress(stream, length)) < length:
            raise ValueError("it has too few rows")
    if kind == _PALETTE:
        return _palette(chunks).take(pixels[..., 0], axis=0)
    if wants_alpha and len(mode) % 2 and len(key := chunks.get(b"tRNS", b"")) == 2 * len(mode):
        is_opaque = (pixels != np.frombuffer(key, ">u2")).any(axis=2)  # one colour is see-through
        pixels = np.dstack([pixels, is_opaque * pixels.dtype.type(2**depth - 1)])
    return pixels * np.uint8(255 // (2**depth - 1)) if depth < 8 else pixels


def _palette(chunks: dict[bytes, bytes]) -> np.ndarray:
    if b"PLTE" not in chunks:
        raise ValueError("its palette is missing")
    colours = np.frombuffer(chunks[b"PLTE"][:768].ljust(768, b"\0"), np.uint8).reshape(256, 3)
    if b"tRNS" not in chunks:
        return colours
    alphas = np.frombuffer(chunks[b"tRNS"][:256].ljust(256, b"\xff"), np.uint8)
    return np.column_stack([colours, alphas])


def decode(data: bytes, channels: int, is_wide: bool = False) -> np.ndarray:
    """As uint16 if `is_wide`, and else as uint8."""
    with reading("PNG", data):
        chunks = _chunks(data)
        gamma = 45455 if b"sRGB" in chunks else int.from_bytes(chunks.get(b"gAMA", b""))
        pixels = with_channels(_samples(chunks, channels == 4), channels, gamma / 1e5 or 1)
    if pixels.itemsize == 1:
        return pixels * np.uint16(257) if is_wide else pixels
    return pixels if is_wide else (pixels >> 8).astype(np.uint8)


def encode(pixels: np.ndarray, compression: int = -1) -> bytes:
    height, width, channels = pixels.shape
    if not 1 <= channels <= 4 or not pixels.size:
        raise ValueError(f"a PNG needs pixels with 1 to 4 channels, not {list(pixels.shape)}")
    if not -1 <= compression <= 9:
        raise ValueError(f"compression must be from -1 to 9, not {compression}")
    if pixels.itemsize == 1:
        file = io.BytesIO()
        as_picture(pixels).save(file, "PNG", compress_level=compression)
        return file.getvalue()
    rows = pixels.astype(">u2").view(np.uint8).reshape(height, -1)
    # Filter 2 stores each byte less the one above it.
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    chunks = [
        b"IHDR" + _HEADER.pack(width, height, 16, (0, 4, 2, 6)[channels - 1], 0, 0, 0),
        b"IDAT" + zlib.compress(filtered.tobytes(), compression),
        b"IEND",
    ]
    return MAGIC + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
