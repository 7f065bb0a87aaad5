"""Layers, the models made of them, and the loop that trains those."""
