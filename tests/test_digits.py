"""Reading digits from pictures, which are made here from held-out MNIST digits."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageOps

import numbatf as tf
from numbatf.examples import digits, handwriting, mnist, mnist_files

TEST = mnist_files.load(mnist_files.SAMPLE)[1]


def strokes(image, random, thin=False):
    """Where the ink is, from 0 to 1, for a digit off the centre of a 480x360 picture."""
    side = int(random.integers(110, 240))
    large = np.asarray(Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC))
    top, left = random.integers(40, 320 - side), random.integers(60, 420 - side)
    ink = np.zeros((360, 480))
    ink[top : top + side, left : left + side] = large > (200 if thin else 110)
    return ink


def photographed(levels, random):
    """Under light that falls off to one side, with the edge of a shadow, and grain."""
    y, x = np.mgrid[:360, :480]
    light = (1 - x / 1000) * (1 - 0.3 / (1 + np.exp((y + x / 3 - random.uniform(100, 400)) / 8)))
    levels = levels * light + random.normal(0, 4, light.shape)
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def scan(image, random, path):
    Image.fromarray(np.uint8(255 - 255 * strokes(image, random))).save(path, "PNG")


def photo(image, random, path):
    photographed(220 - 130 * strokes(image, random, thin=True), random).save(path, "JPEG")


def chalk(image, random, path):
    photographed(60 + 150 * strokes(image, random), random).save(path, "JPEG")


def sheet_on_a_table(image, random, path):
    sheet = Image.new("1", (480, 360))
    ImageDraw.Draw(sheet).polygon([(45, 15), (460, 35), (440, 345), (25, 325)], 1)
    levels = np.where(sheet, 220 - 150 * strokes(image, random), 70)
    photographed(levels, random).save(path, "JPEG")


def sideways(image, random, path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture = photographed(220 - 150 * strokes(image, random), random)
    picture.rotate(90, expand=True).save(path, "JPEG", exif=exif)


def transparent(image, random, path):
    picture = Image.new("RGB", (480, 360), str(random.choice(["black", "white", "red"])))
    picture.putalpha(Image.fromarray(np.uint8(255 * strokes(image, random))))
    picture.save(path, "PNG")


def sixteen_bits(image, random, path):
    Image.fromarray(np.uint16(60000 - 40000 * strokes(image, random))).save(path, "TIFF")


def untouched(image, random, path):
    Image.fromarray(image).save(path, "PNG")


def cropped_close(image, random, path):
    picture = Image.fromarray(image)
    ImageOps.invert(ImageOps.expand(picture.crop(picture.getbbox()), 1)).save(path, "BMP")


KINDS = [scan, photo, chalk, sheet_on_a_table, sideways, transparent, sixteen_bits]
KINDS += [untouched, cropped_close]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """A cache of its own, in which the default model is trained briefly."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(digits, "cache", SimpleNamespace(directory=folder.joinpath))
        patch.setattr(digits, "COPIES", 2)
        yield folder


@pytest.mark.parametrize("kind", KINDS)
def test_held_out_digits_are_read(kind, cache, tmp_path, capsys):
    random = np.random.default_rng(0)
    rows = random.choice(len(TEST.labels), 8, replace=False)
    for row in rows:
        kind(TEST.images[row], random, tmp_path / f"é{row}")
    digits.main([str(tmp_path / f"é{row}") for row in rows])
    found = re.findall(r"é\d+: (\d) \(\d+%\)\n", capsys.readouterr().out)
    assert np.sum(np.array(found, int) == TEST.labels[rows]) >= 7


def test_the_default_model_is_trained_once(cache, monkeypatch):
    folder = digits.default_checkpoints()
    monkeypatch.delattr(mnist, "train")
    assert digits.default_checkpoints() == folder
    assert list(cache.iterdir()) == [folder]


def test_a_thin_line_is_given_mnists_weight():
    picture = Image.new("RGBA", (2000, 1500), "white")
    ImageDraw.Draw(picture).ellipse((200, 300, 700, 1100), outline="blue", width=6)
    across = handwriting.as_mnist(picture)[14] / 255
    assert across.sum() / 2 == pytest.approx(2.4, abs=0.5)


def test_bad_pictures_are_named_and_the_rest_are_read(tmp_path, capsys):
    random, folder = np.random.default_rng(0), str(tmp_path / "saved")
    mnist.main(["--model", "mlp", "--epochs", "2", "--checkpoint", folder])
    photographed(200, random).save(tmp_path / "blank", "JPEG")
    Image.new("RGBA", (1, 1)).save(tmp_path / "dot", "PNG")
    (tmp_path / "text").write_text("seven")
    scan(TEST.images[TEST.labels == 0][0], random, tmp_path / "good")
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:300])
    causes = {"blank": "no writing", "dot": "no writing", "text": "identify", "cut": "truncated"}
    causes["absent"] = "No such file"
    with pytest.raises(SystemExit, match="1"):
        digits.main(["--checkpoint", folder, *(str(tmp_path / x) for x in [*causes, "good"])])
    output = capsys.readouterr()
    assert "good: 0 (" in output.out
    for name, cause in causes.items():
        assert re.search(f"error: .*{name}: .*{cause}", output.err)


def test_a_folder_without_the_examples_checkpoint_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="has no checkpoint"):
        digits.main(["--checkpoint", str(tmp_path), "any.png"])
    variable = tf.Variable(1)
    with tf.Session() as session:
        session.run(variable.initializer)
        tf.train.Saver().save(session, tmp_path / "other")
    with pytest.raises(SystemExit, match="was not saved by"):
        digits.main(["--checkpoint", str(tmp_path), "any.png"])
