"""The settings file that tells TensorBoard's projector where a model's embeddings are."""

import os
from typing import Any

from numbatf import gfile
from numbatf.formats.messages import EmbeddingInfo, ProjectorConfig, SpriteMetadata

__all__ = ["EmbeddingInfo", "ProjectorConfig", "SpriteMetadata", "visualize_embeddings"]


def visualize_embeddings(summary_writer: Any, config: Any) -> None:
    """Writes a ProjectorConfig into a FileWriter's folder, or into the folder that is given."""
    is_folder = isinstance(summary_writer, str | os.PathLike)
    folder = summary_writer if is_folder else summary_writer.get_logdir()
    with gfile.GFile(os.path.join(folder, "projector_config.pbtxt"), "w") as file:
        file.write(str(config))
