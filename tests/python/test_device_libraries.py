"""CuPy and PyTorch on a stream other than the default: the real ones on a GPU, and stand-ins under OpenCL."""

import contextlib
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.fft

import stand_ins
import weftfft
from samples import assert_same, noise

SHAPE = (6, 40)
# About a second of a GPU's clock.
CYCLES = 2 * 10**9
SPIN = 'extern "C" __global__ void spin(long long n) { for (auto t = clock64(); clock64() - t < n;) {} }'


def stand_in(name, device, monkeypatch):
    if device.backend != "opencl":
        pytest.skip("The stand-ins need OpenCL.")
    module, kind = (
        (stand_ins.CUPY, stand_ins.CuPyArray) if name == "cupy" else (stand_ins.TORCH, stand_ins.Tensor)
    )
    monkeypatch.setitem(sys.modules, name, module)

    def put(values):
        array = kind.empty(values.shape, values.dtype)
        array[...] = values
        return array

    return SimpleNamespace(
        put=put,
        get=kind.get,
        new_stream=lambda: stand_ins.Queue(device).made_current(),
        filling_late=lambda x, values: stand_ins.Queue.current.filling_late(x, values),
    )


def real_cupy():
    cupy = pytest.importorskip("cupy")

    @contextlib.contextmanager
    def filling_late(x, values):
        source = cupy.asarray(values)
        cupy.RawKernel(SPIN, "spin")((1,), (1,), (np.int64(CYCLES),))
        x[...] = source
        yield

    return SimpleNamespace(
        put=cupy.asarray,
        get=cupy.asnumpy,
        new_stream=lambda: cupy.cuda.Stream(non_blocking=True),
        filling_late=filling_late,
    )


def real_torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("This PyTorch has no CUDA.")

    @contextlib.contextmanager
    def filling_late(x, values):
        source = torch.from_numpy(values).cuda()
        torch.cuda._sleep(CYCLES)
        x.copy_(source)
        yield

    return SimpleNamespace(
        put=lambda values: torch.from_numpy(values).cuda(),
        get=lambda x: x.cpu().numpy(),
        new_stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
        filling_late=filling_late,
    )


@pytest.fixture(params=["cupy", "torch", "cupy stand-in", "torch stand-in"])
def library(request, device, monkeypatch):
    name, *is_stand_in = request.param.split()
    if is_stand_in:
        chosen = stand_in(name, device, monkeypatch)
    elif device.backend != "cuda":
        pytest.skip("CuPy and PyTorch themselves need a CUDA GPU.")
    else:
        chosen = real_cupy() if name == "cupy" else real_torch()
    chosen.name = name
    with chosen.new_stream():
        yield chosen


@pytest.fixture(scope="module")
def plan():
    return weftfft.Plan(SHAPE, ("none", "c2c"))


def check(library, name, x, **arguments):
    before = library.get(x)
    found = getattr(weftfft, name)(x, **arguments)
    assert type(found) is type(x)
    assert_same(library.get(found), getattr(scipy.fft, name)(before, **arguments))
    np.testing.assert_array_equal(library.get(x), before)


def test_simple_nonuniform_calls_stay_in_the_library(library):
    x, values = 3 * noise((50,), "f"), noise((50,), "F")
    waves = np.exp(1j * np.arange(-4, 4)[:, None] * x.astype("d"))
    points = library.put(x)
    modes = weftfft.nufft1d1(points, library.put(values), 8, eps=1e-5)
    back = weftfft.nufft1d2(points, modes, eps=1e-5)
    assert type(modes) is type(back) is type(points)
    for found, wanted in (modes, waves @ values), (back, waves.conj().T @ library.get(modes)):
        assert np.linalg.norm(library.get(found) - wanted) < 2e-5 * np.linalg.norm(wanted)


def test_calls_follow_the_current_stream(library, plan, device):
    values, x = noise(SHAPE, "F"), library.put(np.zeros(SHAPE, "F"))
    weftfft.fft(x)
    out = plan.forward(x)
    with library.filling_late(x, values):
        results = weftfft.fft(x), plan.forward(x, out)
        # Work on the wrong stream would now have read zeros.
        device.synchronize()
    for result in results:
        assert_same(library.get(result), scipy.fft.fft(values))


def test_two_streams_share_a_plan(library, cache):
    first, second = noise(SHAPE, "F"), noise(SHAPE, "F", 1)
    x, y = library.put(np.zeros(SHAPE, "F")), library.put(second)
    library.get(weftfft.fft(y))
    with contextlib.ExitStack() as other_stream:
        with library.filling_late(x, first):
            early = weftfft.fft(x)
            other_stream.enter_context(library.new_stream())
            late = weftfft.fft(y)
        assert_same(library.get(late), scipy.fft.fft(second))
    assert_same(library.get(early), scipy.fft.fft(first))
    assert len(cache) == 1


def test_an_evicted_plan_finishes_its_work_without_the_gil(library, cache):
    values, x = noise(SHAPE, "F"), library.put(np.zeros(SHAPE, "F"))
    weftfft.fft(x)
    clearing = threading.Thread(target=cache.clear)
    with library.filling_late(x, values):
        result = weftfft.fft(x)
        clearing.start()
        clearing.join(0.05)
        assert clearing.is_alive()
    clearing.join()
    assert_same(library.get(result), scipy.fft.fft(values))


def test_strided_input_is_read_where_it_is(library, monkeypatch):
    x = library.put(noise((50, 13), "F"))
    monkeypatch.setattr(weftfft._libraries.Library, "conform", None)
    check(library, "ifft", x.T[1::2], n=40)
    check(library, "fft", library.put(noise((7, 40), "F"))[1:])
    if library.name == "cupy":
        check(library, "fft", library.put(noise(SHAPE, "F"))[::-1, ::-1])


def test_other_input_is_copied_by_its_library(library):
    check(library, "fft", library.put(noise(SHAPE, "f")))
    check(library, "ifft", library.put(noise((6, 31), "F")), n=40)
    check(library, "fft", library.put(noise((0, 40), np.int16)))
    check(library, "dct", library.put(noise(4, np.int16)), norm="ortho", orthogonalize=False)
    # This one starts half-way through a complex number.
    check(library, "rfft", library.put(noise(241, "f"))[1:].reshape(SHAPE))


def test_operators_take_a_mix_of_libraries(library, plan, device):
    values = noise(SHAPE, "F")
    expected = scipy.fft.fft(values)
    assert_same(library.get(plan.forward(library.put(values.T.copy()).T)), expected)
    assert_same(library.get(plan.forward(values, library.put(np.zeros(SHAPE, "F")))), expected)
    assert_same(plan.forward(library.put(values), weftfft.Array(device, SHAPE, "F")), expected)
    with pytest.raises(ValueError, match="`out`, which must be contiguous"):
        plan.forward(values, library.put(values.T.copy()).T)
    with pytest.raises(TypeError, match="`x` holds float32, and the call needs complex64"):
        plan.forward(library.put(noise(SHAPE, "f")))


def test_in_place_returns_a_view(library):
    plan, values = weftfft.Plan(SHAPE, ("none", "r2c"), placement="in_place"), noise(SHAPE, "f")
    data = library.put(np.resize(values, plan.capacity_bytes // 4))
    assert_same(library.get(plan.forward(data)), scipy.fft.rfft(values))
    assert_same(library.get(plan.inverse(data)), values)


@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_torch_lazy_bits_and_gradients(place, device):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed.")
    if place == "cuda" and (device.backend != "cuda" or not torch.cuda.is_available()):
        pytest.skip("CuPy and PyTorch themselves need a CUDA GPU.")
    values = noise(SHAPE, "F")
    x = torch.from_numpy(values).to(place)
    halved = x.real.to(torch.bfloat16)
    cases = [(x.conj(), values.conj()), (x.conj().imag, -values.imag), (halved, halved.float().cpu().numpy())]
    for tensor, meaning in cases:
        found = weftfft.fft(tensor)
        assert found.device == x.device
        assert_same(found.cpu().numpy(), scipy.fft.fft(meaning))

    plan = weftfft.Plan(SHAPE, ("none", "c2c"))
    assert_same(plan.forward(x).cpu().numpy(), scipy.fft.fft(values))
    with pytest.raises(ValueError, match="lazy conjugate"):
        plan.forward(x, torch.empty_like(x).conj())
    assert weftfft.fft(x.requires_grad_()).requires_grad
    with torch.no_grad():
        assert_same(weftfft.fft(x).cpu().numpy(), scipy.fft.fft(values))
