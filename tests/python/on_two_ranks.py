"""Run by test_programs.py under mpirun. A failure on one rank aborts both."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
from mpi4py import MPI

import weftfft
from samples import assert_same, noise, rod_scan
from weftfft import Array, Filter, Plan, Redistribute, tomo

comm = MPI.COMM_WORLD
device = weftfft.device_for_rank(comm, os.environ.get("WEFTFFT_TEST_BACKEND") or None)
ON = {"comm": comm, "device": device}
X = noise((7, 6, 10), "d")
# The second rank has nothing.
LOPSIDED = np.s_[: 7 if comm.rank == 0 else 0]


def on_rank_1(wrong, right):
    return wrong if comm.rank == 1 else right


def check_plan():
    plan = Plan(X.shape, ("dct2", "c2c", "r2c"), "float64", grid=(2, 1), transport="mpi", **ON)
    assert (plan.grid, plan.transport, plan.device) == ((2, 1), "mpi", device)
    assert sum(X[box].size for box in comm.allgather(plan.input_box)) == X.size
    expected = scipy.fft.rfft2(scipy.fft.dct(X, axis=0))[plan.output_box]
    assert_same(plan.forward(X[plan.input_box]), expected)
    assert_same(plan.inverse(Array.from_numpy(device, expected)), X[plan.input_box])
    whole = np.meshgrid(np.arange(7) / 14, np.fft.fftfreq(6), np.fft.rfftfreq(10), indexing="ij")
    for found, all_of_them in zip(np.broadcast_arrays(*plan.frequencies()), whole, strict=True):
        np.testing.assert_allclose(found, all_of_them[plan.output_box])

    mine = X[plan.input_box]
    with pytest.raises(ValueError, match="On rank 1: `x` has the shape"):
        plan.forward(on_rank_1(X, mine))
    with pytest.raises(TypeError, match="On rank 1: `x` holds complex128"):
        plan.forward(on_rank_1(mine * 1j, mine))
    with pytest.raises(ValueError, match="Some ranks called"):
        on_rank_1(lambda: plan.inverse(expected), lambda: plan.forward(mine))()
    assert_same(plan.forward(mine), expected)
    plan.synchronize(timeout=60)


def check_solver():
    space = weftfft.Space(X.shape, "float64", box=weftfft.pencil_box(X.shape, (2, 1), comm.rank, 2), **ON)
    halo = weftfft.Halo(space, (1, 0, 0), periodic=True)
    padded = np.zeros(halo.padded_shape)
    padded[halo.interior] = X[space.box]
    shift = weftfft.Map(space, "v = u[1, 0, 0]", ["v", weftfft.NamedArray("u", ghosts=(1, 0, 0))])
    assert_same(shift.apply(u=halo.update(padded)), np.roll(X, -1, 0)[space.box])
    largest = weftfft.Reduce(space, "max(u)", "u")
    assert largest.run(X[space.box]) == X.max()

    across = weftfft.pencil_box(X.shape, (2, 1), comm.rank, 0)
    transpose = Redistribute(X.shape, space.box, across, "float64", target_order=(1, 2, 0), **ON)
    lines = transpose.run(X[space.box])
    assert_same(lines, X[across].transpose(1, 2, 0))
    assert_same(transpose.adjoint(lines), X[space.box])

    plan = Plan(X.shape, "r2c", "float64", input_box=space.box, **ON)
    for call in (
        lambda x: plan.forward_fields([x, x]),
        plan.inverse_adjoint,
        largest.run,
        lambda x: shift.apply(x, padded),
        lambda x: halo.accumulate(on_rank_1(x, padded)),
    ):
        with pytest.raises(ValueError, match=r"On rank 1: `.*` has the shape"):
            call(on_rank_1(X, X[space.box]))
    with pytest.raises(TypeError, match="On rank 1"):
        weftfft.Map(space, on_rank_1(None, "u = 1"), "u")
    with pytest.raises(TypeError, match="On rank 1"):
        weftfft.Halo(space, on_rank_1(0.5, 1))


def check_nufft():
    nufft = weftfft.Nufft((6, 7), "complex128", tolerance=1e-6, **ON)
    with pytest.raises(ValueError, match="On rank 1"):
        nufft.set_points([0.0], on_rank_1([0.0, 1.0], [0.0]))
    nufft.set_points(*on_rank_1(([1.0], [2.0]), ([], [])))
    k0, k1 = np.ogrid[nufft.mode_box]
    expected = np.exp(1j * ((k0 - 3) + 2 * (k1 - 3)))
    np.testing.assert_allclose(nufft.type1(on_rank_1([1], [])), expected, atol=1e-5)
    np.testing.assert_allclose(nufft.type2(expected), on_rank_1([42], []), rtol=1e-5)


def check_planning_fails_on_all_ranks():
    for name, wrong, right, error in [
        ("kinds", "fft", "c2c", ValueError),
        ("kinds", "dct2", "c2c", ValueError),
        ("dtype", int, "float32", TypeError),
        ("grid", "2x1", None, TypeError),
        ("memory_budget", 100, None, MemoryError),
        ("input_box", [0, 7], None, TypeError),
        ("device", 0, None, TypeError),
    ]:
        with pytest.raises(error, match="On rank 1"):
            Plan(X.shape, **ON | {name: on_rank_1(wrong, right)})
    with pytest.raises(ValueError, match="On rank 1"):
        tomo.Projector(tomo.Geometry([0], 1, on_rank_1(0, 8)), **ON)
    with pytest.raises(ValueError, match="null"):
        Plan(8, comm=MPI.COMM_NULL)


def check_tilted_projector():
    geometry = tomo.Geometry([0.4, 2, 4], 6, 7, tilt=0.6, height=5)
    volume = noise(geometry.slice_shape, "f")
    alone = tomo.Projector(geometry, device=device)
    scan = alone.project(volume)
    assert scan.shape == geometry.sinogram_shape
    for residence in "device", "host":
        shared = tomo.Projector(geometry, residence=residence, **ON)
        mine = shared.project(volume[shared.slice_box])
        assert_same(mine, scan[shared.sinogram_box])
        assert_same(shared.back_project(mine), alone.back_project(scan)[shared.slice_box])
    with pytest.raises(ValueError, match=r"On rank 1.*shape"):
        shared.back_project(on_rank_1(scan, mine))
    with pytest.raises(ValueError, match="Some ranks"):
        tomo.Projector(tomo.Geometry([0], 1, 8, tilt=on_rank_1(0.1, None)), **ON)


def check_reconstruct():
    counts, flats, darks, angles = rod_scan()
    parts = {"flats": flats, "darks": darks, "angles": angles}
    volume = tomo.reconstruct(counts, **parts, **ON).volume
    if comm.rank == 0:
        assert_same(volume, tomo.reconstruct(counts, **parts, device=device).volume)
    else:
        assert volume is None
    with pytest.raises(ValueError, match=r"On rank 1.*shape"):
        tomo.reconstruct(on_rank_1(counts[0], counts), **parts, **ON)


def check_filter():
    shift = Filter(
        X.shape, "r2c", "float64", multiplier="exp(-2*pi*i*d*f0)", parameters={"d": 0}, box=LOPSIDED, **ON
    )
    with pytest.raises(ValueError, match="same value"):
        shift.set("d", comm.rank)
    shift.set("d", 1)
    assert_same(shift.apply(X[LOPSIDED]), np.roll(X, 1, axis=0)[LOPSIDED])


def check_redistribute():
    with_halo = np.s_[:, 2 * comm.rank : 2 * comm.rank + 4]
    # The caller's communicator may go, and only some ranks may name a device.
    temporary = comm.Dup()
    own = on_rank_1(device, None)
    move = Redistribute(X.shape, LOPSIDED, with_halo, X.dtype, comm=temporary, device=own)
    temporary.Free()
    np.testing.assert_array_equal(move.run(X[LOPSIDED]), X[with_halo], strict=True)


def check_modes_and_tolerance():
    plan = Plan(X.shape, "r2c", "float64", modes=(5, 4, 6), output_box=np.s_[: 5 * comm.rank], **ON)
    kept = scipy.fft.rfftn(X)[np.ix_([0, 1, 2, -2, -1], [0, 1, -2, -1], range(4))]
    assert_same(plan.forward(X[plan.input_box]), kept[plan.output_box])
    np.testing.assert_allclose(plan.frequencies()[1].ravel() * 6, [0, 1, -2, -1])

    rows = np.s_[3 * comm.rank : 3 + 4 * comm.rank]
    move = Redistribute(X.shape, LOPSIDED, rows, X.dtype, tolerance=np.float32(1e-3), **ON)
    assert 1e-7 < np.linalg.norm(move.run(X[LOPSIDED]) - X[rows]) / np.linalg.norm(X[rows]) < 1e-3
    with pytest.raises(ValueError, match="can keep to no less than"):
        Filter(X.shape, "r2c", multiplier="1", tolerance=on_rank_1(1e-9, 1e-3), **ON)
    with pytest.raises(TypeError, match="must be a number"):
        Plan(X.shape, tolerance="1e-3", **ON)
    with pytest.raises(ValueError, match="can keep 1 to 7 modes"):
        Plan(X.shape, modes=on_rank_1((8, 6, 10), X.shape), **ON)
    with pytest.raises(ValueError, match="need a communicator"):
        Plan(X.shape, tolerance=1e-3, device=device)


def check_empty_device_arrays():
    mine = Array.from_numpy(device, X[LOPSIDED])
    plan = Plan(X.shape, "r2c", "float64", input_box=LOPSIDED, **ON)
    assert_same(plan.forward(mine), scipy.fft.rfftn(X)[plan.output_box])
    np.testing.assert_allclose(plan.inverse(plan.forward(mine)).get(), X[LOPSIDED], atol=1e-12)
    double = Filter(X.shape, "r2c", "float64", multiplier="2", box=LOPSIDED, **ON)
    np.testing.assert_allclose(double.apply(mine).get(), 2 * X[LOPSIDED], atol=1e-12)
    move = Redistribute(X.shape, LOPSIDED, np.s_[: 7 * comm.rank], X.dtype, **ON)
    np.testing.assert_array_equal(move.run(mine).get(), X[: 7 * comm.rank])


def check_calls_that_do_not_match():
    first, second = (
        Filter(X.shape, "r2c", "float64", multiplier="a", parameters={"a": a}, **ON) for a in (2, 3)
    )
    mine = X[first.box]
    for x in mine, on_rank_1(X, mine):
        with pytest.raises(ValueError, match="different orders"):
            on_rank_1(second, first).apply(x)
    with pytest.raises(ValueError, match=r"apply\(\) and others set\(\)"):
        on_rank_1(lambda: first.set("a", 1), lambda: first.apply(mine))()

    together = threading.Barrier(2)

    def apply(operator):
        together.wait()
        return operator.apply(mine)

    with ThreadPoolExecutor(2) as pool:
        for factor, found in enumerate(pool.map(apply, [first, second]), 2):
            assert_same(found, factor * mine)
        shared = Filter(X.shape, "r2c", "float64", **ON)
        for call in [pool.submit(apply, shared) for _ in range(2)]:
            with pytest.raises(ValueError, match="Several threads"):
                call.result()


def check_algebra():
    algebra = tomo.Algebra(**ON)
    xs, ys = noise((2, 50), "F"), noise((2, 50), "F", 1)
    x, y = xs[comm.rank], ys[comm.rank]
    assert algebra.dot(x, y) == pytest.approx(np.vdot(xs.astype("D"), ys).real)
    assert algebra.norm(X[LOPSIDED]) == pytest.approx(np.linalg.norm(X))
    assert_same(algebra.combine(2, x, -3, y), 2 * x - 3 * y)
    assert_same(algebra.multiply(x, y), x * y)
    assert_same(algebra.multiply(x.real, y), x.real * y)
    assert_same(algebra.set_modulus(abs(x), y), abs(x) * y / abs(y))
    with pytest.raises(ValueError, match="On rank 1"):
        algebra.dot(on_rank_1(xs, x), y)
    return algebra


def check_another_mpi_is_noticed():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MPI, "Get_library_version", lambda: "Another MPI 1.0")
        with pytest.raises(RuntimeError, match="mpi4py runs on Another MPI"):
            Plan(8, comm=comm)


def check_closing():
    for where in (ON, {"device": device}):
        with Plan(X.shape, "r2c", "float64", **where) as plan:
            assert_same(plan.forward(X[plan.input_box]), scipy.fft.rfftn(X)[plan.output_box])
        with pytest.raises(ValueError, match="has been closed"):
            plan.forward(X[plan.input_box])
    # One rank's exception must not wait for the other to close.
    plan = Plan(X.shape, "r2c", "float64", **ON)
    if comm.rank == 1:
        with pytest.raises(KeyError), plan:
            raise KeyError
    plan.close()


check_plan()
check_closing()
check_planning_fails_on_all_ranks()
check_tilted_projector()
check_reconstruct()
check_filter()
check_redistribute()
check_solver()
check_nufft()
check_modes_and_tolerance()
check_empty_device_arrays()
check_calls_that_do_not_match()
check_another_mpi_is_noticed()
survivor = check_algebra()
MPI.Finalize()
with pytest.raises(RuntimeError, match="finalized"):
    survivor.norm(X)
print("All checks passed.")
