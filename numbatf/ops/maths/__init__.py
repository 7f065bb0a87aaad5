"""Elementwise functions, scans and reductions beyond the everyday ones."""
