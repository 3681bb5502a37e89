import pickle

import numpy as np
import pytest
import scipy.fft

import weftfft
from samples import assert_same, noise
from weftfft import Array

X = noise((6, 40), "F")


class Foreign:
    """An array of which nothing is known but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **arguments):
        return self.array.__dlpack__(**arguments)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_there_is_one_object_for_each_device(device):
    assert weftfft.Device(device.backend, device.index) is device
    assert pickle.loads(pickle.dumps(device)) is device
    assert 0 < device.free_memory() <= device.memory
    with pytest.raises(ValueError, match="'metal' is none of cuda, opencl"):
        weftfft.Device("metal")
    with pytest.raises(ValueError, match="device 99"):
        weftfft.Device(device.backend, 99)


def test_values_go_up_and_down(device):
    array = Array.from_numpy(device, X.T)
    np.testing.assert_array_equal(array.get(), X.T, strict=True)
    np.testing.assert_array_equal(array.view(3, "float32"), X.T.ravel().view("f")[:3], strict=True)
    array.view((2, 6)).set(7)
    np.testing.assert_array_equal(array.get(), np.vstack([np.full((2, 6), 7), X.T[2:]]))
    assert Array.from_numpy(device, [[], []]).get().shape == (2, 0)
    assert Array.from_numpy(device, 3).get() == 3.0


def test_mistakes(device):
    with pytest.raises(TypeError, match="int32"):
        Array(device, 4, np.int32)
    with pytest.raises(ValueError, match="negative"):
        Array(device, (-2, -2))
    with pytest.raises(MemoryError):
        Array(device, 2**50)
    with pytest.raises(MemoryError):
        Array(device, (2**50, 2**50))
    with pytest.raises(ValueError, match="do not lie within"):
        Array(device, 4).view(5)
    with pytest.raises(TypeError):
        Array(device, 4).set(1j)


def test_functions_keep_an_array_on_the_device(device):
    array = Array.from_numpy(device, X)
    for source in array, Foreign(array):
        found = weftfft.fft(source)
        assert isinstance(found, Array)
        assert_same(found, scipy.fft.fft(X))
    np.testing.assert_array_equal(array, X)
    short = Array.from_numpy(device, X.real[:, :30])
    assert_same(weftfft.fft(short, 40), scipy.fft.fft(X.real[:, :30], 40))
    # Real data needs no converted copy, but padding does.
    assert_same(weftfft.fft(Foreign(short)), scipy.fft.fft(X.real[:, :30]))
    with pytest.raises(NotImplementedError, match="cannot copy a Foreign"):
        weftfft.fft(Foreign(short), 40)


def test_operators_take_any_dlpack_array(device):
    plan, out = weftfft.Plan(X.shape, ("none", "c2c")), Array(device, X.shape, "F")
    source = Foreign(Array.from_numpy(device, X))
    assert_same(plan.forward(source), scipy.fft.fft(X))
    plan.inverse(source, Foreign(out))
    assert_same(out, scipy.fft.ifft(X))


def test_a_capsule_keeps_the_memory(device):
    if device.is_gpu:
        pytest.skip("Only a CPU device counts its free memory to the byte.")
    free = device.free_memory()
    capsule = Array(device, 1000).__dlpack__()
    assert device.free_memory() == free - 4000
    del capsule
    assert device.free_memory() == free
