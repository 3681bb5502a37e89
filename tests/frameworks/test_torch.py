import functools

import numpy as np
import pytest
import scipy.fft
import torch
from mpi4py import MPI

import weftfft
from weftfft import tomo

WORLD = MPI.COMM_WORLD


@pytest.fixture
def noise(device):
    generator = torch.Generator().manual_seed(0)

    def draw(shape, dtype="float64"):
        values = torch.randn(shape, dtype=getattr(torch, str(dtype)), generator=generator)
        return values.to(f"cuda:{device.index}" if device.backend == "cuda" else "cpu").requires_grad_()

    return draw


def summed(x):
    return torch.as_tensor(WORLD.allreduce(x.detach().resolve_conj().cpu().numpy())).to(x.device)


class Replicated(torch.autograd.Function):
    """An array that all ranks hold, whose gradient is the sum of theirs."""

    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, gradient: summed(gradient))


class Summed(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: summed(x))
    backward = staticmethod(lambda ctx, gradient: gradient)


def side_by_side(part):
    """All ranks' results in one array, so that gradcheck sees the same function on each."""
    sizes = WORLD.allgather(part.numel())
    margins = sum(sizes[: WORLD.rank]), sum(sizes[WORLD.rank + 1 :])
    return Summed.apply(torch.nn.functional.pad(part.reshape(-1), margins))


def check(call, whole, box):
    assert torch.autograd.gradcheck(
        lambda x: side_by_side(call(Replicated.apply(x)[box])), whole, fast_mode=True, nondet_tol=1e-12
    )


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_functions(function, norm, noise):
    name, arguments = function
    x = noise((3, 4), "complex128" if name in ("fftn", "hfftn") else "float64")
    for each in name, "i" + name:
        call = functools.partial(getattr(weftfft, each), norm=norm, **arguments)
        expected = getattr(scipy.fft, each)(x.detach().cpu().numpy(), norm=norm, **arguments)
        np.testing.assert_allclose(call(x).detach().cpu().numpy(), expected, atol=1e-12)
        assert torch.autograd.gradcheck(call, x)
        x = call(x).detach().requires_grad_()


def test_functions_that_pad_crop_and_convert(noise):
    x = noise((5, 2))
    assert torch.autograd.gradcheck(lambda x: weftfft.fftn(x, (3, 4)), x)
    assert torch.autograd.gradgradcheck(lambda x: weftfft.fftn(x, (3, 4)), x)
    assert torch.autograd.gradcheck(lambda x: weftfft.dctn(x, s=(3, 4), orthogonalize=True), x)
    assert weftfft.rfft(x[:0]).shape == (0, 2)


def test_plans(plan, noise):
    check(plan.forward, noise(plan.space.shape, plan.input_dtype), plan.input_box)
    check(plan.inverse, noise(plan.spectrum.shape, plan.output_dtype), plan.output_box)


def test_ghosts_modes_and_overwriting(comm, noise):
    plan = weftfft.Plan((6, 8), "r2c", "float64", modes=(4, 4), ghosts=1, comm=comm)
    halo = weftfft.Halo(plan.space, 1, periodic=(True, False))

    def step(x):
        padded = halo.update(torch.nn.functional.pad(x, (1, 1, 1, 1), value=0.5))
        return halo.accumulate(plan.inverse(plan.forward(padded), out=padded**2))

    check(step, noise((6, 8)), plan.input_box)
    overwriting = weftfft.Plan((6, 8), "r2c", "float64", placement="overwrite_input", comm=comm)
    check(lambda x: overwriting.forward_fields([x, x])[1], noise((6, 8)), overwriting.input_box)


def test_redistribute(comm, noise):
    source = weftfft.pencil_box((6, 5), (comm.size, 1), comm.rank, 1)
    move = weftfft.Redistribute((6, 5), source, np.s_[1:, comm.rank : comm.rank + 2], "float64", comm=comm)
    check(move.run, noise((6, 5)), source)


@pytest.mark.parametrize(
    ("kinds", "padded", "sort", "padding"),
    [(("c2c", "r2c"), (8, 9), complex, "reflect"), (("none", "r2c"), (5, 9), float, "edge")],
)
@pytest.mark.parametrize("name", ["apply", "adjoint"])
def test_filter_and_its_multiplier(kinds, padded, sort, padding, name, comm, noise):
    blur = weftfft.Filter(
        (5, 4), kinds, "float64", multiplier=sort, padded_shape=padded, padding=padding, comm=comm
    )
    x, weights = noise((5, 4)), noise((1 if "none" in kinds else 8, 5), np.dtype(sort))
    # Each holder of a part of the multiplier gets its whole gradient, so only one may count.
    holders = comm.allgather(blur.spectrum_box).count(blur.spectrum_box)

    def call(x, weights):
        own = Replicated.apply(weights)[blur.spectrum_box]
        own = own / holders + (own - own / holders).detach()
        return side_by_side(getattr(blur, name)(Replicated.apply(x)[blur.box], multiplier=own))

    assert torch.autograd.gradcheck(call, (x, weights), fast_mode=True, nondet_tol=1e-12)


def test_nufft(comm, noise):
    nufft = weftfft.Nufft((6, 4), "complex128", tolerance=1e-9, comm=comm)
    mine = slice(comm.rank, None, comm.size)
    points = noise((2, 7)).detach()
    nufft.set_points(*points[:, mine])
    check(nufft.type1, noise(7, "complex128"), mine)
    check(nufft.type2, noise((6, 4), "complex128"), nufft.mode_box)

    loss = nufft.type1(noise(7, "complex128")[mine]).abs().sum()
    nufft.set_points(*points[:, mine])
    with pytest.raises(RuntimeError, match="set anew"):
        loss.backward()


def test_simple_nufft(noise):
    x, y = noise((2, 7)).detach()
    call = functools.partial(weftfft.nufft2d1, x, y, n_modes=(6, 4), eps=1e-9)
    assert torch.autograd.gradcheck(call, noise(7, "complex128"), fast_mode=True, nondet_tol=1e-12)


def test_projector(comm, noise):
    geometry = tomo.Geometry(np.linspace(0, 6, 9), rows=8, columns=16, tilt=0.4)
    projector = tomo.Projector(geometry, comm=comm)
    volume, weights = noise(geometry.slice_shape, "float32"), noise(geometry.sinogram_shape, "float32")
    loss = (projector.project(volume[projector.slice_box]) * weights[projector.sinogram_box]).sum()
    loss.backward()
    # The loss is linear in the volume, so it is the product of the volume and its gradient.
    assert summed((volume * volume.grad).sum()).item() == pytest.approx(summed(loss).item(), rel=1e-4)


@pytest.mark.filterwarnings("ignore:::torch")
def test_one_compiled_graph_holds_the_calls(comm, noise):
    plan = weftfft.Plan((6, 8), "r2c", "float64", comm=comm)
    blur = weftfft.Filter((6, 8), "r2c", "float64", multiplier=float, comm=comm)

    def loss(x, y, weights):
        there = plan.forward(x).abs().square().sum() + weftfft.dctn(y).sin().sum()
        return there + blur.apply(y, multiplier=weights).cos().sum()

    boxes = plan.input_box, blur.box, blur.spectrum_box
    arrays = [noise((6, 8))[box].detach().contiguous().requires_grad_() for box in boxes]
    compiled = torch.compile(loss, fullgraph=comm.size == 1 or torch.__version__ >= (2, 16))
    found, expected = compiled(*arrays), loss(*arrays)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(torch.autograd.grad(found, arrays), torch.autograd.grad(expected, arrays))


def test_what_has_no_gradient_is_refused(noise):
    x = noise(8, "complex128")
    with pytest.raises(ValueError, match="need not be linear"):
        weftfft.Plan(8, dtype="float64", formulas=weftfft.TransformFormulas(forward_load="x = x^2")).forward(
            x
        )
    with pytest.raises(ValueError, match="in place"):
        weftfft.Plan(8, dtype="float64", placement="in_place").forward(x)
    with pytest.raises(NotImplementedError, match="No gradients flow"):
        weftfft.Filter(8, dtype="float64", multiplier=complex).set_multiplier(x)


@pytest.mark.filterwarnings("ignore:::torch")
@pytest.mark.parametrize("needs_gradient", [False, True])
def test_forward_mode_is_refused(needs_gradient, noise):
    x = noise(8).detach().requires_grad_(needs_gradient)
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward"):
        weftfft.rfft(torch.autograd.forward_ad.make_dual(x, torch.ones_like(x)))
