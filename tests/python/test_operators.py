"""Plans, filters and tomography on one device, with no MPI."""

import dataclasses
import threading

import h5py
import numpy as np
import pytest
import scipy.fft
import scipy.ndimage

import weftfft
from samples import assert_same, noise
from weftfft import Array, Filter, Plan, tomo

SHAPE = (6, 40)
X = noise(SHAPE, "f")
ROWS = ("none", "r2c")


def test_a_plan_takes_any_numpy_array():
    plan, expected = Plan(SHAPE, ROWS, norm="ortho"), scipy.fft.rfft(X, norm="ortho")
    assert (plan.input_box, plan.output_box) == (np.s_[0:6, 0:40], np.s_[0:6, 0:21])
    assert weftfft.box_shape(plan.output_box) == expected.shape
    assert (plan.input_dtype, plan.output_dtype) == (np.float32, np.complex64)
    assert (plan.mode, plan.grid, plan.transport) == ("fast", (1, 1), None)
    assert plan.memory.arrays == X.nbytes + expected.nbytes < plan.memory.device_total
    assert "r2c" in plan.report()
    assert_same(plan.forward(np.asfortranarray(X, np.float64)), expected)
    out = np.zeros((40, 6)).T
    assert plan.inverse(expected, out) is out
    assert_same(out.astype("f"), X)


def test_one_device_tunes_its_tilings():
    plan, blur = Plan(SHAPE, ROWS, tune=True), Filter(SHAPE, ROWS, multiplier="2", tune=True)
    assert "tiling: " in plan.report()
    assert "tiling: " in blur.report()
    assert_same(plan.forward(X), scipy.fft.rfft(X))
    assert_same(blur.apply(X), 2 * X)


def test_a_box_indexes_h5py(tmp_path):
    plan = Plan(SHAPE, ROWS)
    with h5py.File(tmp_path / "volume.h5", "w") as file:
        source, target = file.create_dataset("source", data=X), file.create_dataset("target", (6, 21), "F")
        target[plan.output_box] = plan.forward(source[plan.input_box])
        assert_same(target[...], scipy.fft.rfft(X))


def test_a_call_names_its_mistake(device):
    plan = Plan(SHAPE, ROWS)
    with pytest.raises(ValueError, match=r"`x` has the shape \(40, 6\), and the call needs \(6, 40\)"):
        plan.forward(X.T)
    with pytest.raises(TypeError, match="`x` holds complex64"):
        plan.forward(X * 1j)
    with pytest.raises(TypeError, match="`out` holds float32"):
        plan.forward(X, np.zeros((6, 21), "f"))
    with pytest.raises(ValueError, match="read-only"):
        plan.forward(X, np.broadcast_to(0j, (6, 21)))
    with pytest.raises(TypeError, match="cannot be a list"):
        plan.forward(X, [])
    both = Array(device, (6, 21), "F")
    with pytest.raises(ValueError, match="overlap"):
        plan.forward(both.view(SHAPE, "f"), both)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"kinds": "fft"}, ValueError, "'fft' is none of none, c2c"),
        ({"kinds": ["r2c", "r2c"]}, ValueError, "Only one"),
        ({"dtype": int}, TypeError, "int64"),
        ({"placement": "in place"}, ValueError, "in_place"),
        ({"memory_budget": 100}, MemoryError, "budget"),
        ({"memory_budget": 1e9}, TypeError, "integer"),
        ({"grid": (1, 1)}, ValueError, "need a communicator"),
        ({"kinds": ["c2c"] * 3}, ValueError, "3 kinds for 2 axes"),
        ({"input_box": (0, 6)}, TypeError, "tuple of slices"),
        ({"input_box": np.s_[::2]}, ValueError, "steps"),
        ({"output_box": np.s_[:, -3:]}, ValueError, "negative"),
        ({"comm": 0}, TypeError, "mpi4py communicator"),
        ({"device": "cuda"}, TypeError, "weftfft.Device"),
    ],
)
def test_planning_names_its_mistake(arguments, error, message):
    with pytest.raises(error, match=message):
        Plan(SHAPE, **arguments)


@pytest.mark.parametrize("residence", ["device", "host"])
def test_in_place_has_no_padding(residence):
    plan = Plan(SHAPE, ROWS, placement="in_place", residence=residence)
    data = np.resize(X, plan.capacity_bytes // 4)
    spectrum = plan.forward(data)
    assert np.shares_memory(spectrum, data)
    assert_same(spectrum, scipy.fft.rfft(X))
    assert_same(plan.inverse(spectrum), X)
    with pytest.raises(ValueError, match="needs 1008 bytes"):
        plan.forward(X.copy())


def test_a_streamed_array_need_only_be_aligned_as_numpy_has_it():
    x = np.ones(17, np.float32)[1:].view(np.complex64)
    spectrum = Plan(8, residence="host").forward(x)
    np.testing.assert_allclose(spectrum, np.fft.fft(x), atol=1e-5)


def test_running_releases_the_gil():
    plan, x = Plan((512, 512), ("none", "c2c"), residence="host"), noise((512, 512), "F")
    arrays = x, x.copy()
    core, views = plan._core, [weftfft._native.view_host(each, True) for each in arrays]
    turns, done = [0], threading.Event()

    def count():
        while not done.wait(1e-4):
            turns[0] += 1

    counting = threading.Thread(target=count)
    counting.start()
    # map() runs no bytecode between the calls, so only they can let the other thread in.
    before = turns[0]
    list(map(core.forward, *[[each] * 30 for each in (*views, weftfft._native.Stream())]))
    during = turns[0] - before
    done.set()
    counting.join()
    assert during > 5


@pytest.mark.parametrize("kind", [family + number for family in ("dct", "dst") for number in "1234"])
def test_frequencies_are_those_of_the_basis(kind):
    f = Plan(9, kind).frequencies(0.5)[0][2:7]
    basis = getattr(scipy.fft, "i" + kind[:3])(np.eye(9), type=int(kind[3]))[2:7]
    # A wave of the frequency f has x[i - 1] + x[i + 1] = 2 cos(2 pi f) x[i].
    factors = 2 * np.cos(2 * np.pi * 0.5 * f)[:, None]
    np.testing.assert_allclose(basis[:, :-2] + basis[:, 2:], factors * basis[:, 1:-1], atol=1e-14)


@pytest.mark.parametrize("shape", [(6, 7), (7, 6)])
def test_frequencies_are_those_of_numpy(shape):
    fy, fx = Plan(shape, "r2c").frequencies((2, 3))
    np.testing.assert_allclose(fy, np.fft.fftfreq(shape[0], 2)[:, None], strict=True)
    np.testing.assert_allclose(fx, np.fft.rfftfreq(shape[1], 3)[None, :], strict=True)


def test_bad_modes_are_named():
    with pytest.raises(TypeError, match=r"\(4, 4.0\) must be integers: 'float'"):
        Plan((8, 8), modes=(4, 4.0))
    with pytest.raises(ValueError, match="modes are empty"):
        Plan((8, 8), modes=())


def test_a_filter_with_a_formula():
    length = weftfft.next_fast_length(47, "r2c")
    shift = Filter(
        SHAPE,
        ROWS,
        multiplier="exp(-2 * pi * i * d * f1)",
        parameters={"d": 1},
        padded_shape=(6, length),
        padding="edge",
        data_start=(0, 3),
    )
    assert_same(shift.apply(X), np.hstack([X[:, :1], X[:, :-1]]))
    shift.set("d", -2)
    assert_same(shift.apply(X), np.hstack([X[:, 2:], X[:, -1:], X[:, -1:]]))
    y = noise(SHAPE, "f", 1)
    assert np.vdot(shift.apply(X), y) == pytest.approx(np.vdot(X, shift.adjoint(y)), abs=1e-4)
    with pytest.raises(ValueError, match="'e' is not among"):
        shift.set("e", 1)


def test_a_filter_with_an_array(device):
    ramp = Filter(SHAPE, ROWS, multiplier=float, placement="in_place")
    with pytest.raises(ValueError, match="set_multiplier"):
        ramp.apply(X.copy())
    expected = scipy.fft.irfft(scipy.fft.rfft(X) * scipy.fft.rfftfreq(40)).astype("f")
    _, f = ramp.frequencies()
    for weights in f[0], Array.from_numpy(device, f.astype("f")):
        ramp.set_multiplier(weights)
        data = Array.from_numpy(device, X)
        assert ramp.apply(data) is data
        assert_same(data, expected)
    with pytest.raises(TypeError, match="set_multiplier"):
        Filter(SHAPE, multiplier=f)


def test_a_filter_is_the_same_in_every_mode(device):
    x = noise((12, 20), "float64")
    blur = {"multiplier": "exp(-9 * f^2)", "padded_shape": (16, 24), "device": device}
    workspace = weftfft.Workspace(2048, device)
    fast = Filter(x.shape, "r2c", x.dtype, **blur)
    lean = Filter(x.shape, "r2c", x.dtype, **blur, workspace=workspace)
    streamed = Filter(x.shape, "r2c", x.dtype, **blur, residence="host")
    assert [each.mode for each in (fast, lean, streamed)] == ["fast", "lean", "streamed"]
    assert lean.memory.workspace <= workspace.nbytes < fast.memory.workspace
    assert_same(lean.apply(x), fast.apply(x))
    assert_same(streamed.apply(x), fast.apply(x))
    with pytest.raises(TypeError, match="Workspace"):
        Plan(8, workspace=2048)


def test_from_counts_to_slices():
    geometry = tomo.Geometry(np.linspace(0, np.pi, 96, endpoint=False), rows=2, columns=64, center=30.5)
    # A Gaussian at x = 9, y = 5, whose projections are Gaussians too.
    rows, columns = np.ogrid[:64, :64]
    truth = np.broadcast_to(np.exp(-((columns - 41) ** 2 + (27 - rows) ** 2) / 32) / 10, geometry.slice_shape)
    middle = 30.5 + 9 * np.cos(geometry.angles) + 5 * np.sin(geometry.angles)
    lines = np.exp(-((np.arange(64) - middle[:, None, None]) ** 2) / 32) * np.sqrt(32 * np.pi) / 10
    sinograms = np.broadcast_to(lines, geometry.sinogram_shape)

    correction, flat, dark = tomo.Correction(), np.full((2, 64), 50_100), np.full((2, 64), 100)
    counts = np.round(100 + 50_000 * np.exp(-sinograms)).astype(np.uint16)
    data = correction.minus_log(correction.normalize(counts, flat, dark))
    np.testing.assert_allclose(data, sinograms, atol=1e-4)
    assert tomo.find_center(geometry, data) == pytest.approx(30.5, abs=0.1)

    striped = np.zeros(geometry.sinogram_shape, "f")
    striped[:, :, 20] = 1
    stripes = tomo.StripeFilter(geometry)
    np.testing.assert_allclose(stripes.apply_to_transmission(np.exp(-striped)), 1, atol=1e-5)
    np.testing.assert_allclose(stripes.apply(striped), 0, atol=1e-5)

    projector = tomo.Projector(geometry, budget=tomo.Projector.device_bytes(geometry))
    np.testing.assert_allclose(projector.project(truth), sinograms, atol=1e-3)
    slices = projector.back_project(tomo.RampFilter(geometry).apply(data))
    inside = np.hypot(rows - 32, columns - 32) < 28
    np.testing.assert_allclose(slices * inside, truth * inside, atol=1e-3)

    for operator in tomo.RampFilter, tomo.StripeFilter:
        with pytest.raises(MemoryError):
            operator(geometry, budget=operator.device_bytes(geometry) - 1)
    with pytest.raises(ValueError, match="'box' is none of"):
        tomo.RampFilter(geometry, "box")


def test_a_flawed_half_acquisition():
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    # A cylinder about the axis that reaches past the detector's nearer end.
    chords = 2 * np.sqrt(np.maximum(45**2 - (np.arange(64) - 10.5) ** 2, 0)) / 100
    counts = np.tile(100 + 20_000 * np.exp(-chords), (96, 6, 1))
    flats, darks = np.full((3, 6, 64), 20_100.0), np.full((2, 6, 64), 100.0)
    counts[:, 3, 25] = flats[:, 3, 25] = 101
    counts[17], counts[30, 3, 20], flats[0], flats[1, 2, 40] = np.nan, 65_535, 100, 60_000

    bad = tomo.find_bad_frames(counts, flats, darks)
    assert bad == ([17], [0], [])
    flat, dark = tomo.average_frames(flats, bad.flats), tomo.average_frames(darks, bad.darks)
    assert flat[2, 40] == 20_100
    correction = tomo.Correction()
    data = correction.minus_log(correction.normalize(counts, flat, dark))
    assert correction.take_repair_counts()[3] == tomo.RepairCounts(bad_pixels=95, zingers=1, unlit=1, lost=63)

    geometry = tomo.Geometry(angles, rows=6, columns=64, center=10.5, left_out=bad.projections)
    geometry = dataclasses.replace(geometry, slice_width=tomo.field_width(geometry))
    slices = tomo.Projector(geometry).back_project(tomo.RampFilter(geometry, "hann").apply(data))
    assert slices.shape == geometry.slice_shape == (6, 106, 106)
    inside = np.hypot(*np.ogrid[-53:53, -53:53]) < 40
    np.testing.assert_allclose(slices[:, inside], 0.01, rtol=0.03)

    with pytest.raises(TypeError, match="not a mask"):
        tomo.average_frames(flats, np.array([True, False, False]))
    with pytest.raises(ValueError, match="must be frames x 6 x 64"):
        tomo.find_bad_frames(counts, flats[0])
    with pytest.raises(ValueError, match="'edge' is none of"):
        tomo.RampFilter(geometry, extension="edge")


def test_retrieval_of_images_and_volumes():
    x, retrieval = noise((2, 10, 12), "f"), tomo.Retrieval(unsharp=tomo.Unsharp(sigma=2, coefficient=3))
    assert retrieval.margin == 72
    # 12 times the decay length sqrt(lambda D (delta / beta) / 4 pi) is 133.3 pixels.
    assert tomo.Retrieval(tomo.Paganin(250, 20, 0.1, 1e-6)).margin == 134

    def sharpened(sigmas):
        return 4 * x - 3 * scipy.ndimage.gaussian_filter(x, sigmas, mode="nearest", truncate=8)

    images = tomo.ImageFilter(x.shape, retrieval, budget=tomo.ImageFilter.device_bytes(x.shape, retrieval))
    np.testing.assert_allclose(images.apply(x.copy()), sharpened((0, 2, 2)), atol=1e-4)
    np.testing.assert_allclose(
        Filter(**tomo.volume_filtering(x.shape, retrieval)).apply(x), sharpened(2), atol=1e-4
    )


def test_a_multiplier_for_one_call_leaves_the_filters_own():
    scaling = weftfft.Filter(8, "r2c", "float64", multiplier=float)
    x = noise(8, "d")
    assert_same(scaling.apply(x, multiplier=np.full(5, 3.0)), 3 * x)
    with pytest.raises(ValueError, match="has no multiplier"):
        scaling.apply(x)
    scaling.set_multiplier(2.0)
    assert_same(scaling.adjoint(x, multiplier=np.full(5, 5.0)), 5 * x)
    assert_same(scaling.apply(x), 2 * x)
