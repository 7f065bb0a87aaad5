"""Prints the five likeliest ImageNet classes of each picture, from a pretrained ResNet."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.special import softmax

from numbatf.examples import photos, resnet

SHOWN = 5


def main(arguments: Sequence[str] | None = None) -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m numbatf.examples.classify", description=__doc__)
    parser.add_argument("pictures", nargs="+", type=Path, metavar="PICTURE")
    parser.add_argument(
        "--model",
        type=Path,
        metavar="DIR",
        help=f"a folder with {', '.join(resnet.CHECKSUMS)}; "
        "default: microsoft/resnet-50, fetched once from huggingface.co (100 MB)",
    )
    options = parser.parse_args(arguments)
    try:
        model = resnet.ResNet(options.model or resnet.download())
    except (OSError, ValueError) as error:
        advice = "" if options.model else "\n--model DIR takes a copy of microsoft/resnet-50"
        sys.exit(f"error: {error}{advice}")

    def describe(picture: Image.Image) -> str:
        chances = softmax(model.logits(model.pixels(picture)))
        best = np.argsort(-chances)[:SHOWN]
        return "".join(f"\n{chances[at]:8.1%}  {model.labels[at]}" for at in best)

    photos.describe_each(options.pictures, describe)


if __name__ == "__main__":
    main()
