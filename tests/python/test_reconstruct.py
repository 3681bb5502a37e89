import h5py
import numpy as np
import pytest

from samples import rod_scan
from weftfft import tomo

COUNTS, FLATS, DARKS, ANGLES = rod_scan()
PARTS = {"flats": FLATS, "darks": DARKS, "angles": ANGLES}


@pytest.fixture
def scan(tmp_path):
    path = tmp_path / "scan.h5"
    with h5py.File(path, "w") as file:
        file["exchange/data"] = COUNTS
        file["exchange/data_white"] = FLATS
        file["exchange/data_dark"] = DARKS
        file["exchange/theta"] = ANGLES
        file["exchange/theta"].attrs["units"] = "rad"
    return path


def test_arrays_give_the_known_rod(device):
    volume, shape, parameters = tomo.reconstruct(COUNTS, **PARTS, device=device)
    assert volume.shape == shape == (5, 48, 48)
    assert volume.dtype == np.float32
    assert parameters["center"] == pytest.approx(22.5, abs=0.1)
    assert volume[:, 24, 32] == pytest.approx(0.05, abs=0.001)
    for other in COUNTS.astype(">u2"), COUNTS.astype("d"), np.asfortranarray(COUNTS):
        assert np.array_equal(tomo.reconstruct(other, **PARTS, device=device).volume, volume)


def test_files_equal_arrays(scan, device):
    options = {"slices": range(1, 4), "window": "hann", "rings": True, "unsharp": (1, 2), "device": device}
    expected = tomo.reconstruct(COUNTS, **PARTS, **options).volume
    assert np.array_equal(tomo.reconstruct(scan, **options).volume, expected)
    out, preview = scan.with_name("out.h5"), scan.with_name("out.png")
    assert tomo.reconstruct(scan, out, preview=preview, **options).volume is None
    with h5py.File(out) as file:
        assert np.array_equal(file["data"], expected)
    assert preview.read_bytes().startswith(b"\x89PNG")


def test_what_progress_raises_ends_the_call_and_leaves_no_file(scan, device):
    def stop(stage, done, total):
        if total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tomo.reconstruct(scan, scan.with_name("out.h5"), progress=stop, device=device)
    assert list(scan.parent.iterdir()) == [scan]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"centre": 3}, TypeError, "no option `centre`"),
        ({"center": "middle"}, TypeError, "`center` cannot be"),
        ({"window": "boxcar"}, ValueError, "boxcar"),
        ({"slices": range(3, 0, -1)}, ValueError, "rises"),
        ({"projections": range(0, 4, 2)}, ValueError, "no step"),
        ({"slices": range(9, 10)}, ValueError, "rows"),
        ({"flats": FLATS[..., 1:]}, ValueError, "frames x 5 x 48"),
        ({"angles": ANGLES[1:]}, ValueError, "angles"),
        ({"angles": np.degrees(ANGLES)}, ValueError, "must be radians"),
    ],
)
def test_refusals(options, error, words, device):
    with pytest.raises(error, match=words):
        tomo.reconstruct(COUNTS, **(PARTS | options), device=device)


def test_the_reader(scan):
    reader = tomo.Scan(scan)
    assert reader.shape == COUNTS.shape
    assert np.array_equal(reader.angles, ANGLES)
    assert np.array_equal(reader.projections(np.s_[-7:], np.s_[1:3]), COUNTS[-7:, 1:3])
    assert np.array_equal(reader.flats(), FLATS)
    assert np.array_equal(reader.darks(), DARKS)
    with pytest.raises(ValueError, match="energy"):
        _ = reader.energy


def test_binning_keeps_the_detectors_units(device):
    def halved(frames):
        return frames[:, :4].reshape(-1, 2, 2, 24, 2).mean(axis=(2, 4))

    counts = (DARKS[0] + (COUNTS - DARKS[0]) * np.linspace(0.9, 1, 5)[:, None]).astype("u2")
    by_hand = {"flats": halved(FLATS), "darks": halved(DARKS), "angles": ANGLES, "device": device}
    expected = tomo.reconstruct(halved(counts), **by_hand, center=11, pixel_size=2e-6, per_cm=True).volume
    options = {**PARTS, "bin": 2, "pixel_size": 1e-6, "per_cm": True, "device": device}
    assert np.array_equal(tomo.reconstruct(counts, **options, center=22.5).volume, expected)
    found = tomo.reconstruct(COUNTS, **options, slices=range(3, 5))
    assert found.shape == (1, 24, 24)
    assert found.parameters["center"] == pytest.approx(22.5, abs=0.1)
    assert found.volume[0, 12, 16] == pytest.approx(500, rel=0.06)


def test_one_scan_of_a_time_series(device):
    series = {"flats": FLATS, "darks": DARKS, "angles": np.tile(ANGLES, 3), "device": device}
    counts = np.concatenate([COUNTS[::-1], COUNTS, COUNTS[..., ::-1]])
    expected = tomo.reconstruct(COUNTS, **PARTS, device=device).volume
    assert np.array_equal(tomo.reconstruct(counts, **series, projections=range(72, 144)).volume, expected)
    with pytest.raises(ValueError, match="projections 0 to 215"):
        tomo.reconstruct(counts, **series, projections=range(200, 217))


@pytest.mark.parametrize(
    "drift", [np.linspace(0, 0.02, 300), np.full(300, -0.02), np.linspace(-0.02, 0.02, 300)]
)
def test_the_centre_of_a_weak_sample_under_a_drifting_beam(drift, device):
    angles = np.linspace(0, np.pi, 300, endpoint=False)[:, None, None]
    columns = np.arange(256)
    path = sum(
        peak * np.exp(-(((columns - 131.3 - x * np.cos(angles) - y * np.sin(angles)) / width) ** 2))
        for x, y, width, peak in [(0, 0, 70, 0.04), (30, -10, 25, 0.01)]
    )
    beam = 40_000 * (1 + drift[:, None, None] * (columns - 128) / 128) * np.ones((8, 1))
    counts = np.random.default_rng(3).poisson(beam * np.exp(-path))
    result = tomo.reconstruct(
        counts, flats=np.full((8, 256), 40_000), angles=angles, slices=range(1), device=device
    )
    assert result.parameters["center"] == pytest.approx(131.3, abs=1)


@pytest.mark.parametrize("row", [0, 9, 22, 39])
def test_the_centre_of_a_sample_in_one_row(row, device):
    counts = np.full((72, 40, 48), 40_000.0)
    counts[:, row] = COUNTS[:, 0] - 100
    counts = np.random.default_rng(row).poisson(counts)
    result = tomo.reconstruct(counts, flats=np.full((40, 48), 40_000), angles=ANGLES, device=device)
    assert result.parameters["center"] == pytest.approx(22.5, abs=0.25)


def test_quick_looks_shifts_and_iterations_take_their_keywords():
    angles = np.linspace(0, np.pi, 60, endpoint=False)
    right = np.resize([0, 2, -3], 60)

    def scan(shifts):
        distance = np.arange(48) - 23.5 - (8 * np.cos(angles) + shifts)[:, None, None]
        return np.exp(-(distance**2) / 18) * np.arange(1, 6)[:, None]

    known = {"angles": angles, "attenuation": True}
    whole = tomo.reconstruct(scan(0), center=23.5, **known).volume
    region = (range(20, 30), range(25, 40))
    part = tomo.reconstruct(scan(right), shifts=right, slices=range(1, 5, 2), region=region, **known)
    np.testing.assert_allclose(part.volume, whole[1::2, 20:30, 25:40], atol=0.01)
    assert part.parameters["largest_shift"] == 3
    sweep = tomo.reconstruct(scan(0), centers=(22.5, 24.5, 1), **known).volume
    np.testing.assert_allclose(sweep[1], whole[2], atol=1e-5)
    solved = tomo.reconstruct(scan(0), method="cgls", iterations=15, positive=True, **known)
    assert solved.volume.min() == 0
    np.testing.assert_allclose(solved.volume, whole, atol=0.03)


@pytest.mark.parametrize("center", [14.6, 80.4])
def test_the_centre_of_a_half_acquisition_is_not_drawn_to_the_edge(center, device):
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    across = np.arange(96) - center - 8 * np.cos(angles)[:, None, None]
    counts = 20_000 * np.exp(-0.01 * np.sqrt(np.maximum(0, 30**2 - across**2)))
    result = tomo.reconstruct(counts, flats=np.full((1, 96), 20_000), angles=angles, device=device)
    assert result.parameters["center"] == pytest.approx(center, abs=0.07)
