"""Maps, reductions, halos, and what a plan has for solvers, on one device."""

import numpy as np
import pytest
import scipy.fft

from samples import assert_same, noise
from weftfft import Array, Halo, Map, NamedArray, Plan, Reduce, Space, TransformFormulas, tomo

U, V = noise((6, 10), "d"), noise((6, 10), "d", 1)


def test_map_takes_arrays_in_order_or_by_name(device):
    step = Map(Space(U.shape, "float64"), "w = u * v; u = u + dt * w", "w, u, v", {"dt": 0})
    step.set("dt", np.float32(0.5))
    u = Array.from_numpy(device, U)
    w, same = step.apply(v=V, u=u)
    assert same is u
    assert isinstance(w, Array)
    assert_same(w, U * V)
    assert_same(u, U + U * V / 2)
    assert_same(step.apply(None, U.copy(), V)[0], U * V)

    with pytest.raises(TypeError, match="read v"):
        step.apply(u=u)
    with pytest.raises(TypeError, match="each once"):
        step.apply(w, u, u=u)
    with pytest.raises(ValueError, match="`v` has the shape"):
        step.apply(w, u, V.T)
    with pytest.raises(ValueError, match="overlaps"):
        step.apply(*[U.copy()] * 2, V)


def test_space_without_a_shape():
    modulus = Map(Space(None, "complex128"), "r = abs(z)", [NamedArray("r", "float64"), "z"])
    for z in (U + 1j * V, U[0] + 0j, np.empty(0, complex)):
        assert_same(modulus.apply(z=z), abs(z))
    assert tomo.Algebra().dot(U, V) == pytest.approx(np.vdot(U, V))


def test_reduce_by_shells():
    plan = Plan(U.shape, "r2c", "float64")
    power = abs(scipy.fft.fftn(U)) ** 2
    k = np.hypot(*np.meshgrid(*(np.fft.fftfreq(n, 1 / n) for n in U.shape), indexing="ij"))
    found = Reduce(plan.spectrum, "sum(abs(u)^2)", "u", shells=7).run(plan.forward(U))
    assert_same(found, np.bincount(np.rint(k).astype(int).ravel(), power.ravel())[None])
    assert list(Reduce(plan.space, "max(i1); sum(1)").run()) == [9, 60]


def test_halo_stencil_and_padded_plan():
    plan = Plan(U.shape, "r2c", "float64", ghosts=1)
    halo = Halo(plan.space, 1, periodic=(True, False))
    padded = np.full(halo.padded_shape, 7.0)
    assert plan.inverse(scipy.fft.rfftn(U), padded) is padded
    assert_same(padded[halo.interior], U)
    assert_same(
        halo.update(padded), np.pad(np.pad(U, ((1, 1), (0, 0)), "wrap"), ((0, 0), (1, 1)), constant_values=7)
    )
    assert_same(plan.forward(padded), scipy.fft.rfftn(U))
    slope = Map(plan.space, "g = u[1, 0] - u", ["g", NamedArray("u", ghosts=1)])
    assert_same(slope.apply(u=padded), np.roll(U, -1, 0) - U)
    assert halo.accumulate(np.ones(halo.padded_shape))[1, 1] == 2
    with pytest.raises(TypeError, match="ghost cells"):
        plan.inverse(scipy.fft.rfftn(U))


def test_formulas_and_fields():
    formulas = TransformFormulas(
        forward_load="x = x * w", inverse_load="x = a * i * k0 * x", input_arrays="w", parameters={"a": 0}
    )
    plan = Plan(U.shape, "c2c", "complex128", formulas=formulas)
    plan.set("a", 2)
    plan.set_array("w", V[0])
    spectra = plan.forward_fields([U, V])
    k0 = np.fft.fftfreq(6, 1 / 6)[:, None]
    for x, spectrum, slope in zip((U, V), spectra, plan.inverse_fields(spectra), strict=True):
        assert_same(spectrum, scipy.fft.fftn(x * V[0]))
        assert_same(slope, scipy.fft.ifftn(2j * k0 * spectrum))
    with pytest.raises(ValueError, match="not among"):
        plan.set_array("v", V)


def test_fields_in_place():
    plan = Plan(U.shape, "dct2", "float64", placement="in_place")
    for x, found in zip((U, V), plan.forward_fields([U.copy(), V.copy()]), strict=True):
        assert_same(found, scipy.fft.dctn(x))


def test_adjoints():
    plan = Plan(U.shape, ("dst3", "r2c"), "float64")
    y = noise((6, 6), "D")
    assert np.vdot(plan.forward(U), y).real == pytest.approx(np.vdot(U, plan.forward_adjoint(y)))
    assert np.vdot(plan.inverse(y), U) == pytest.approx(np.vdot(y, plan.inverse_adjoint(U)).real)
