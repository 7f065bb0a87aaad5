"""Kernels for NVIDIA GPUs, and tapes that play them. Nothing imports this without a GPU."""
