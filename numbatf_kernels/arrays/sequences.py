"""Edit distance between sequences that are stored as sparse arrays."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numbatf_kernels.arrays.running import call, integers, numbers, plain
from numbatf_kernels.codegen.simd import BOOL, FLOAT32, FLOAT64, INT64
from numbatf_kernels.cpu import levenshtein


def edit_distance(
    hypothesis: Sequence[ArrayLike],
    truth: Sequence[ArrayLike],
    normalize: bool = True,
    *,
    thread_limit: int | None = None,
    device: Any = None,
) -> np.ndarray:
    """The Levenshtein distances, as float32, between two sets of sequences of any dtype.

    Each set is (indices, values, shape) in row-major order, and its last axis runs along the
    sequences. `normalize` divides by the truth's length; two empty sequences are 0 apart.
    """
    guess_indices, guesses, guess_shape = _checked(hypothesis, "hypothesis")
    truth_indices, truths, truth_shape = _checked(truth, "truth")
    if len(guess_shape) != len(truth_shape):
        raise ValueError(f"the shapes {guess_shape} and {truth_shape} must have the same rank")
    shape = tuple(map(max, guess_shape[:-1], truth_shape[:-1]))
    guesses, truths = _symbols(guesses, truths)
    out, valid = call(
        levenshtein.edit_distance,
        [guess_indices, guesses, truth_indices, truths],
        [(shape, FLOAT32), ((2,), BOOL)],
        bool(normalize),
        thread_limit=thread_limit,
        device=device,
    )
    if not (valid[0] and valid[1]):
        what = "truth" if valid[0] else "hypothesis"
        raise ValueError(f"the indices of the {what} must be in order, and within {list(shape)}")
    return out


def _checked(sparse: Sequence[ArrayLike], what: str) -> tuple[np.ndarray, np.ndarray, list[int]]:
    indices, values, shape = sparse
    indices = plain(integers(indices, "indices"), INT64)
    values, shape = np.asarray(values), integers(shape, "a shape")
    if values.ndim != 1 or shape.ndim != 1 or indices.shape != (values.size, shape.size):
        raise ValueError(
            f"the {what}'s indices, values and shape do not fit together: their shapes are "
            f"{indices.shape}, {values.shape} and {shape.shape}"
        )
    sizes = shape.tolist()
    if len(sizes) < 2 or min(sizes) < 0:
        raise ValueError(f"the {what} needs a shape of rank 2 or more, not {sizes}")
    return indices, values, sizes


def _symbols(*sides: np.ndarray) -> list[np.ndarray]:
    """int64 codes that are equal across the sides where the values are."""
    kinds = {values.dtype.kind for values in sides}
    if kinds <= {"b", "i"} or kinds <= {"b", "u"}:
        return [plain(values, INT64) for values in sides]
    if kinds == {"f"}:
        # Adding zero makes the zeros one, and each side's NaN gets a code of its own.
        floats = [numbers(values, "f", "values").astype(FLOAT64) + 0.0 for values in sides]
        return [np.where(np.isnan(x), ~side, x.view(INT64)) for side, x in enumerate(floats)]
    codes: dict[Any, int] = {}
    fresh = itertools.count()
    return [
        np.fromiter(map(codes.setdefault, values.tolist(), fresh), INT64, len(values))
        for values in sides
    ]
