"""Non-uniform transforms on one device, against direct sums."""

import numpy as np
import pytest

import weftfft
from samples import noise


def waves(points, modes):
    """exp(i k . x), with an axis for the points after those of the modes."""
    k = np.meshgrid(*(np.arange(n) - n // 2 for n in modes), indexing="ij")
    return np.exp(1j * sum(along[..., None] * x for along, x in zip(k, points, strict=True)))


def assert_within(found, expected, tolerance):
    assert found.shape == expected.shape
    assert np.linalg.norm(np.asarray(found) - expected) <= 2 * tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("modes", [(9,), (6, 7), (4, 5, 6)])
def test_simple_calls(modes):
    points, c, f = 3 * noise((len(modes), 50), "d"), noise(50, "D", 1), noise(modes, "D", 2)
    type1, type2 = (getattr(weftfft, f"nufft{len(modes)}d{kind}") for kind in (1, 2))
    assert_within(type1(*points, c, modes), waves(points, modes) @ c, 1e-6)
    assert_within(type2(*points, f), np.tensordot(f, waves(points, modes).conj(), len(modes)), 1e-6)


def test_batch_sign_order_and_out():
    x, c = noise(50, "f"), noise((2, 50), "F", 1)
    out = np.empty((2, 9), "F")
    assert weftfft.nufft1d1(x, c, out=out, isign=-1, modeord=1) is out
    assert_within(out, np.fft.ifftshift(c @ waves([x], (9,)).conj().T, 1), 1e-6)
    with pytest.raises(ValueError, match="n_modes"):
        weftfft.nufft1d1(x, c)
    with pytest.raises(ValueError, match="NaN"):
        weftfft.nufft1d1(x * np.nan, c, 9, isign=-1, modeord=1)


def test_values_have_the_shape_of_the_points(device):
    x, f = noise((5, 10), "d"), noise(9, "D")
    nufft = weftfft.Nufft(9, "float64", tolerance=1e-6, points=50)
    with pytest.raises(ValueError, match="set_points"):
        nufft.type2(f)
    nufft.set_points(weftfft.Array.from_numpy(device, x))
    found = nufft.type2(weftfft.Array.from_numpy(device, f))
    assert isinstance(found, weftfft.Array)
    assert_within(found, (f @ waves([x.ravel()], (9,)).conj()).reshape(x.shape), 1e-6)


def test_coordinates_are_never_rounded():
    x, c = 1000 + noise(50, "d"), noise(50, "F", 1)
    assert_within(weftfft.nufft1d1(x, c, 9), waves([x], (9,)) @ c, 1e-6)
    with pytest.raises(TypeError, match="rounding them"):
        weftfft.Nufft(9, tolerance=1e-6, points=50).set_points(x)
