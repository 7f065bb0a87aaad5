"""The ImageNet example, on a tiny ResNet with random weights."""

import hashlib
import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from numbatf.examples import classify, resnet

SIDE, MEAN, STD = 16, [0.5, 0.4, 0.3], [0.2, 0.3, 0.25]
PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8))


def made_up(folder, layer_type="bottleneck"):
    """Writes a model, and returns its logits for PICTURE, worked out plainly in NumPy."""
    random, weights = np.random.default_rng(0), {}

    def drawn(name, low, *shape):
        weights[name] = random.uniform(low, 1, shape).astype(np.float32)
        return weights[name]

    def windows(x, size, stride):
        x = np.pad(x, [[size // 2] * 2] * 2 + [[0, 0]])
        return sliding_window_view(x, (size, size), (0, 1))[::stride, ::stride]

    def conv(x, name, depth, size, stride=1):
        kernel = drawn(f"{name}.convolution.weight", -1, depth, x.shape[2], size, size)
        gain, bias, mean, variance = (
            drawn(f"{name}.normalization.{part}", 0.1, depth)
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        x = np.einsum("yxcij,dcij->yxd", windows(x, size, stride), kernel)
        return (x - mean) / np.sqrt(variance + 1e-5) * gain + bias

    x = np.asarray(PICTURE.resize((30, 20), Image.Resampling.BICUBIC))[2:18, 7:23]
    x = conv((x / 255 - MEAN) / STD, "resnet.embedder.embedder", 4, 7, 2).clip(0)
    x = windows(x, 3, 2).max(axis=(3, 4))
    for stage, at, stride in (0, 0, 1), (0, 1, 1), (1, 0, 2):
        name, y = f"resnet.encoder.stages.{stage}.layers.{at}", x
        layers = {"basic": [(8, 3, stride), (8, 3)], "bottleneck": [(4, 1), (4, 3, stride), (8, 1)]}
        for n, layer in enumerate(layers[layer_type]):
            y = conv(y.clip(0), f"{name}.layer.{n}", *layer)
        x = (y + (x if at else conv(x, f"{name}.shortcut", 8, 1, stride))).clip(0)
    head = drawn("classifier.1.weight", -1, 7, 8) @ x.mean(axis=(0, 1))
    logits = head + drawn("classifier.1.bias", -1, 7)

    config = {"model_type": "resnet", "hidden_act": "relu", "layer_type": layer_type}
    config |= {"depths": [2, 1], "id2label": {at: f"class {at}" for at in range(7)}}
    framing = {"size": SIDE, "crop_pct": 0.8, "image_mean": MEAN, "image_std": STD}
    (folder / "config.json").write_text(json.dumps(config), "utf-8-sig")
    (folder / "preprocessor_config.json").write_text(json.dumps(framing))
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    PICTURE.save(folder / "picture.png")
    return logits


@pytest.mark.parametrize("layer_type", ["bottleneck", "basic"])
def test_folded_batch_norm_gives_the_plain_networks_logits(tmp_path, layer_type):
    expected, model = made_up(tmp_path, layer_type), resnet.ResNet(tmp_path)
    found = model.logits(model.pixels(PICTURE.convert("RGBA")))
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())
    for size in (1, 1), (1, 100_000):
        assert (model.pixels(Image.new("RGBA", size)) == np.full((SIDE, SIDE, 3), 255)).all()


def test_the_default_model_is_fetched_once_and_five_classes_shown(tmp_path, monkeypatch, capsys):
    best = np.argsort(-made_up(tmp_path))[:5]
    fetched = []

    def fetch(url, path, pooch):
        fetched.append(url.removeprefix(resnet.SOURCE_URL))
        shutil.copyfile(tmp_path / fetched[-1], path)

    monkeypatch.setattr("pooch.core.choose_downloader", lambda *_, **options: fetch)
    monkeypatch.setattr(resnet, "cache", SimpleNamespace(directory=tmp_path.joinpath))
    with pytest.raises(SystemExit, match=r"SHA256 hash.*\n--model"):
        classify.main([str(tmp_path / "picture.png")])
    for name in resnet.CHECKSUMS:
        checksum = hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
        monkeypatch.setitem(resnet.CHECKSUMS, name, checksum)
    for _ in range(2):
        classify.main([str(tmp_path / "picture.png")])
        assert re.findall(r"%  class (\d)", capsys.readouterr().out) == list(map(str, best))
    assert fetched == ["config.json", *resnet.CHECKSUMS]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", lambda data: data[:-9], "Cannot load.*header"),
        ("config.json", lambda data: data.replace(b"2, 1", b"3, 1"), "lacks.*layers.2"),
        ("config.json", lambda data: data.replace(b"resnet", b"vit"), "must be resnet"),
        ("preprocessor_config.json", lambda data: data.replace(b"0.8", b"0"), "crop_pct"),
    ],
)
def test_a_bad_folder_ends_the_program_with_the_cause(tmp_path, name, change, message):
    made_up(tmp_path)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink()
    if change:
        (tmp_path / name).write_bytes(change(data))
    with pytest.raises(SystemExit, match=f"^error: .*{message}"):
        classify.main(["--model", str(tmp_path), str(tmp_path / "picture.png")])
