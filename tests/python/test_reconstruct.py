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
        ({"slices": range(0, 4, 2)}, ValueError, "no step"),
        ({"slices": range(9, 10)}, ValueError, "rows"),
        ({"flats": FLATS[..., 1:]}, ValueError, "frames x 5 x 48"),
        ({"angles": ANGLES[1:]}, ValueError, "angles"),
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
