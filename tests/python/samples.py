"""Random arrays, and the comparison of results."""

import numpy as np


def noise(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    elif np.dtype(dtype).kind != "f":
        values = rng.integers(0, 2 if dtype is bool else 100, shape)
    return np.asarray(values).astype(dtype)


def assert_same(found, expected, dtype=None):
    """The same shape and type, and values within 20 roundings in the L2 norm."""
    found = np.asarray(found)
    assert (found.shape, found.dtype) == (expected.shape, dtype or expected.dtype)
    if found.size == 0:
        return
    bound = 20 * np.finfo(found.dtype).eps * np.linalg.norm(expected.ravel())
    assert np.linalg.norm((found - expected).ravel()) <= bound


def rod_scan():
    """Counts, flats, darks and angles. The rod has a density of 0.05 at x = 8, and the axis is at 22.5."""
    angles = np.linspace(0, np.pi, 72, endpoint=False)
    distance = np.arange(48) - 22.5 - 8 * np.cos(angles)[:, None, None]
    path = 0.05 * 3 * np.sqrt(2 * np.pi) * np.exp(-(distance**2) / 18)
    darks = np.full((2, 5, 48), 100, np.uint16)
    return (darks[0] + 40_000 * np.exp(-path)).round().astype(np.uint16), darks + 40_000, darks, angles
