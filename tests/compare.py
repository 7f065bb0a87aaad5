"""How close is close enough, and the comparison of an observation with TensorFlow's."""

import numpy as np

from tests.oracle import storage

TOLERANCES = {
    "bfloat16": 2e-2,
    "float16": 3e-3,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float64": 1e-12,
    "complex128": 1e-12,
}


def assert_close(actual, expected, tolerance=1, dtype=None, where=""):
    """Each element is within the tolerance of its own size, plus a share of the typical size."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, where
    limit = TOLERANCES.get(dtype or actual.dtype.name)
    if limit is None:
        np.testing.assert_array_equal(actual, expected, where)
        return
    wide = np.result_type(expected.dtype, np.float64)
    actual, expected = actual.astype(wide), expected.astype(wide)
    sizes = abs(expected[np.isfinite(expected) & (expected != 0)])
    typical = np.median(sizes) if sizes.size else 1
    limit *= tolerance
    np.testing.assert_allclose(actual, expected, limit, max(limit * typical, 1e-37), err_msg=where)


def assert_same(actual, expected, tolerance, where):
    """Compares two results of `storage.plain`."""
    if isinstance(expected, dict) and "$array" in expected:
        assert isinstance(actual, dict) and actual.get("dtype") == expected["dtype"], (
            where,
            actual,
        )
        arrays = storage.array_of(actual), storage.array_of(expected)
        assert_close(*arrays, tolerance, expected["dtype"], where)
    elif isinstance(expected, dict) and isinstance(actual, dict):
        assert actual.keys() == expected.keys(), where
        for key in expected:
            assert_same(actual[key], expected[key], tolerance, f"{where}[{key!r}]")
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        for at, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, tolerance, f"{where}[{at}]")
    elif isinstance(expected, float) and isinstance(actual, float):
        assert_close(actual, expected, tolerance, "float32", where)
    else:
        assert (type(actual), actual) == (type(expected), expected), where
