"""Image files. Those in tests/fixtures/images are generated gradients and noise."""

import functools
from pathlib import Path

import numpy as np

from tests.oracle.harness import case, ints, strings

FOLDER = Path(__file__).parents[2] / "fixtures" / "images"
FILES = {path.name: path.read_bytes() for path in sorted(FOLDER.iterdir())}
EXACT = {"dct_method": "INTEGER_ACCURATE"}


def decoding(label, function, data, oracle=1, **options):
    def build(tf, contents):
        return getattr(tf.image, function)(contents, **options)

    names = function != "decode_image"
    case(label, build, strings(FILES.get(data, data)), oracle=oracle, names=names)


for file in FILES:
    kind = file[-3:]
    for count in {"jpg": (0, 1, 3), "png": (0, 1, 3, 4)}.get(kind, (0,)):
        label = f"{file} with {count}"
        if kind == "jpg" and label != "cmyk.jpg with 1":
            decoding(label, "decode_jpeg", file, channels=count, **EXACT)
        elif kind == "png" and label not in ("one_bit.png with 4", "palette.png with 4"):
            decoding(label, "decode_png", file, channels=count)
        elif kind in ("bmp", "gif"):
            decoding(label, "decode_" + kind, file)
    if kind == "jpg":
        decoding("shape of " + file, "extract_jpeg_shape", file)

for file in ("rgb.png", "moving.gif", "rgb.bmp"):
    decoding("any " + file, "decode_image", file)
    decoding("any as floats " + file, "decode_image", file, channels=3, dtype="float32")
    decoding("any still " + file, "decode_image", file, expand_animations=False)
for file in ("rgb.jpg", "progressive.jpg", "rgb.png", "moving.gif"):
    decoding("cut " + file, "decode_image", FILES[file][: len(FILES[file]) * 5 // 6])

jpeg = functools.partial(decoding, function="decode_jpeg", data="rgb.jpg")
jpeg("half size", ratio=2, **EXACT)
jpeg("eighth size", ratio=8, **EXACT)
jpeg("no fancy upscaling", fancy_upscaling=False)
for file in ("rgb.jpg", "grey.jpg", "progressive.jpg"):
    jpeg(file + " by the default method", data=file)
jpeg("half size by the fast method", ratio=2, dct_method="INTEGER_FAST")
jpeg("accurate, with no fancy upscaling", fancy_upscaling=False, **EXACT)
jpeg("bad ratio", ratio=3)
jpeg("bad method", dct_method="FLOAT")
jpeg("bad channels", channels=2)
jpeg("negative channels", channels=-1)
jpeg("recovered", data=FILES["rgb.jpg"][:-2], try_recover_truncated=True, **EXACT)
jpeg("cut, with a fraction", data=FILES["rgb.jpg"][:-20], acceptable_fraction=0.1, **EXACT)
jpeg("png as jpeg", data="rgba.png", channels=3)
jpeg("gif as jpeg", data="still.gif")
jpeg("animation as jpeg", data="moving.gif")
jpeg("empty", data=b"")
jpeg("text", data=b"<html>Not found</html>")
decoding("png as gif", "decode_gif", "rgb.png")
decoding("all sixteen bits", "decode_png", "sixteen_bits.png", dtype="uint16")
decoding("widened", "decode_png", "rgb.png", dtype="uint16")
decoding("flipped bit", "decode_png", FILES["rgb.png"][:60] + b"?" + FILES["rgb.png"][61:])
decoding("any text", "decode_image", b"<html>Not found</html>")
decoding("any grey gif", "decode_image", "still.gif", channels=1)
decoding("any bad channels", "decode_image", "rgb.png", channels=2)
decoding("is jpeg", "is_jpeg", "rgb.jpg")
decoding("shape of text", "extract_jpeg_shape", b"text")
decoding("crop", "decode_and_crop_jpeg", "grey.jpg", crop_window=[2, 3, 9, 8], **EXACT)
decoding("crop outside", "decode_and_crop_jpeg", "rgb.jpg", crop_window=[12, 3, 9, 8])
case("a batch of files", lambda tf, x: tf.image.decode_png(x), strings([b"a", b"b"]))


def pixels(*shape, dtype="uint8"):
    return ints(*shape, low=0, high=np.iinfo(dtype).max + 1, dtype=dtype)


for label, count, options in [
    ("default", 3, {}),
    ("grey", 1, {"format": "grayscale", "quality": 30, "optimize_size": True}),
    ("progressive", 3, {"progressive": True, "chroma_downsampling": False}),
    ("metadata", 3, {"density_unit": "cm", "x_density": 7, "xmp_metadata": "<x>é</x>"}),
    ("wrong format", 3, {"format": "grayscale"}),
    ("unknown format", 3, {"format": "cmyk"}),
    ("alpha", 4, {}),
    ("quality", 3, {"quality": 101}),
]:
    build = functools.partial(lambda tf, x, given: tf.image.encode_jpeg(x, **given), given=options)
    case("encode jpeg " + label, build, pixels(9, 7, count))


def through_png(tf, x):
    file = tf.image.encode_png(x, compression=3)
    return [tf.image.decode_png(file, n, dtype) for n in (0, 1, 3) for dtype in (x.dtype, tf.uint8)]


for count in (1, 2, 3, 4, 5):
    for dtype in ("uint8", "uint16"):
        case(f"png of {count} {dtype}", through_png, pixels(3, 2, count, dtype=dtype))
