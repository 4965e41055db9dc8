"""What several test files use."""

from pathlib import Path

import numpy as np

CHECKOUT = Path(__file__).resolve().parents[2]


def integers(*shape, dtype="float64"):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def assert_same(actual, expected):
    assert isinstance(actual, np.ndarray) == isinstance(expected, np.ndarray)
    np.testing.assert_array_equal(actual, expected, strict=True)


def unaligned(array):
    record = np.zeros(array.shape, [("gap", "u1"), ("value", array.dtype)])
    record["value"] = array
    return record["value"]


def byte_swapped(array):
    return array.astype(array.dtype.newbyteorder())
