"""The usual tags of a SavedModel's MetaGraphs."""

GPU = "gpu"
SERVING = "serve"
TPU = "tpu"
TRAINING = "train"
