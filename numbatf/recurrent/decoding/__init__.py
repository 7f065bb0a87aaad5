"""Decoders that run as a loop, with attention and beam search."""
