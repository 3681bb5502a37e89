"""TIFF frames and slices, against what tifffile writes and reads."""

import h5py
import numpy as np
import pytest
import tifffile

from samples import noise, rod_scan
from weftfft import tomo

COUNTS, FLATS, DARKS, ANGLES = rod_scan()
PARTS = {"flats": FLATS, "darks": DARKS, "angles": ANGLES}
FRAMES = np.random.default_rng(1).integers(0, 120, (5, 37, 50))


def save(path, frames, **options):
    tifffile.imwrite(path, frames, photometric="minisblack", **options)
    return path


def save_series(folder, stem, frames):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames):
        save(folder / f"{stem}{number + 1}.tif", frame)


@pytest.fixture(scope="module")
def volume(device):
    return tomo.reconstruct(COUNTS, **PARTS, device=device).volume


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        *((dtype, {}) for dtype in ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")),
        *(
            ("u2", {"compression": name, "rowsperstrip": 8})
            for name in ("zlib", "lzw", "zstd", "lzma", "packbits")
        ),
        ("u2", {"compression": "lzw", "predictor": True}),
        ("f4", {"compression": "zlib", "tile": (16, 32)}),
        ("u2", {"bigtiff": True, "tile": (32, 16)}),
        ("f4", {"imagej": True}),
        ("u2", {"imagej": True, "truncate": True}),
    ],
)
def test_what_tifffile_saves_opens(dtype, options, byteorder, tmp_path):
    frames = (FRAMES - (0 if dtype[0] == "u" else 60)).astype(dtype)
    scan = tomo.Scan(save(tmp_path / "frames.TIF", frames, byteorder=byteorder, **options))
    assert np.array_equal(scan.projections(), frames)
    assert np.array_equal(scan.projections(np.s_[3:], np.s_[15:34]), frames[3:, 15:34])


def test_signed_integers_of_imagej(tmp_path):
    stored = (FRAMES + 32_700).astype("u2")
    path = save(tmp_path / "a.tif", stored, imagej=True, metadata={"cf": 0, "c0": -32768.0, "c1": 1.0})
    assert np.array_equal(tomo.Scan(path).projections(), FRAMES - 68)


def test_series_in_natural_order_equal_arrays(volume, tmp_path, device):
    save_series(tmp_path / "scan [1]", "p", COUNTS)
    (tmp_path / "scan [1]/._p1.tif").write_text("macOS leaves this.")
    (tmp_path / "scan [1]/notes.txt").write_text("No frame.")
    save_series(tmp_path / "references", "flat_", FLATS)
    save(tmp_path / "references/dark.tif", DARKS[0])
    references = {"flats": tmp_path / "references/flat_*.tif", "darks": tmp_path / "references/dark.tif"}
    result = tomo.reconstruct(tmp_path / "scan [1]", **references, sweep=180, device=device)
    assert np.allclose(result.volume, volume, atol=1e-6)
    tomo.reconstruct(tmp_path / "scan [1]", tmp_path / "out.tif", **references, sweep=180, device=device)
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), result.volume)
    with pytest.raises(ValueError, match=r"dark\.tif and .*flat_1\.tif are not of one numbered series"):
        tomo.Scan(tmp_path / "scan [1]", flats=tmp_path / "references")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.unlink(), r"numbered 4 is missing, between .*p3\.tif and .*p5\.tif"),
        (
            lambda path: save(path, FRAMES[0, 1:].astype("u2")),
            r"p4\.tif, is 36x50 uint16, and frame 2 is 37x50",
        ),
        (lambda path: save(path, FRAMES[0].astype("f4")), r"p4\.tif, is 37x50 float32"),
        (lambda path: path.write_bytes(b""), r"Cannot read .*p4\.tif"),
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), r"Cannot read .*p4\.tif"),
        (lambda path: tifffile.imwrite(path, np.zeros((37, 50, 3), "u1")), r"p4\.tif: it has 3 colours"),
    ],
)
def test_a_bad_frame_is_named(spoil, words, tmp_path):
    save_series(tmp_path, "p", FRAMES.astype("u2"))
    spoil(tmp_path / "p4.tif")
    with pytest.raises(ValueError, match=words):
        tomo.Scan(tmp_path).projections()


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"imagej": True, "truncate": True}])
def test_a_stack_that_is_cut_short_is_refused(options, tmp_path):
    path = save(tmp_path / "a.tif", noise((6, 30, 30), "f"), **options)
    path.write_bytes(path.read_bytes()[:12_000])
    with pytest.raises(ValueError, match="cut short"):
        tomo.Scan(path)


def test_a_stack_has_its_voxel_size(volume, tmp_path, device):
    tomo.reconstruct(COUNTS, tmp_path / "out.tif", **PARTS, pixel_size=1.25e-6, device=device)
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert np.array_equal(file.asarray(), volume)
        assert np.array_equal([page.asarray() for page in file.pages], volume)
        assert file.series[0].axes == "ZYX"
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("micron", 1.25)
        assert file.imagej_metadata["weftfft_reconstruction_format"] == 1
        assert file.pages[0].resolution == pytest.approx((0.8, 0.8))
    some = {"slices": range(0, 3, 2), "pixel_size": 1.25e-6}
    tomo.reconstruct(COUNTS, tmp_path / "some.tif", **PARTS, **some, device=device)
    with tifffile.TiffFile(tmp_path / "some.tif") as file:
        assert file.imagej_metadata["spacing"] == 2.5


def test_a_folder_of_slices_replaces_only_slices(volume, tmp_path, device):
    out = tmp_path / "slices"

    def run(slices, **options):
        tomo.reconstruct(COUNTS, f"{out}/", **PARTS, format="tiff", slices=slices, device=device, **options)

    run(range(5))
    with pytest.raises(ValueError, match="has slices already"):
        run(range(5))
    run(range(2, 4), force=True)
    assert list(tmp_path.iterdir()) == [out]
    assert sorted(path.name for path in out.iterdir()) == ["slice_00002.tif", "slice_00003.tif"]
    assert np.allclose(tifffile.imread(out / "slice_00003.tif"), volume[3], atol=1e-6)
    (out / "notes.txt").touch()
    with pytest.raises(ValueError, match=r"holds notes\.txt"):
        run(range(5), force=True)


def test_16_bits_span_all_values(volume, tmp_path, device):
    options = {"uint16": True, "per_cm": True, "pixel_size": 2e-6, "device": device}
    expected = volume * 5000
    step = np.ptp(expected) / 65535
    tomo.reconstruct(COUNTS, tmp_path / "out.h5", **PARTS, **options)
    with h5py.File(tmp_path / "out.h5") as file:
        codes, record = file["data"][()], dict(file["data"].attrs)
    assert (codes.dtype, codes.min(), codes.max()) == (np.uint16, 0, 65535)
    assert (record["units"], record["reconstruction_format"], record["clipped_count"]) == ("1/cm", 2, 0)
    assert np.abs(codes * record["scale_factor"] + record["add_offset"] - expected).max() < 0.51 * step

    tomo.reconstruct(COUNTS, tmp_path / "out.tif", **PARTS, **options)
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), codes)
    assert np.abs(tomo.Scan(tmp_path / "out.tif").projections() - expected).max() < 0.52 * step
    assert len(list(tmp_path.iterdir())) == 2


def test_a_range_clips_and_counts(volume, tmp_path, device):
    out = tmp_path / "out.tif"
    result = tomo.reconstruct(COUNTS, out, **PARTS, uint16=True, value_range=(0.01, 0.03), device=device)
    codes = np.round((volume.astype("d") - 0.01) * (65535 / 0.02))
    assert np.array_equal(tifffile.imread(out), codes.clip(0, 65535))
    assert result.parameters["clipped_count"] == np.count_nonzero((codes < 0) | (codes > 65535))
    with pytest.raises(ValueError, match="Give --pixel-size"):
        tomo.reconstruct(COUNTS, **PARTS, per_cm=True, device=device)
