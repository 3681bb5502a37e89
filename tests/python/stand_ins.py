"""Enough of CuPy and PyTorch for weftfft, over OpenCL: strided arrays, DLPack, and a current stream.

They let the code for those libraries run without a GPU. Their streams are real command queues.
"""

import contextlib
import ctypes
from ctypes import byref, c_size_t, c_void_p
from types import SimpleNamespace

import numpy as np

import weftfft

CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE = 0x1090, 0x1091


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_ndim_and_dtype", ctypes.c_int32 * 4),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


def tensor_in(capsule):
    get_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)
    return DLTensor.from_address(
        get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    )


class Queue:
    current = None

    def __init__(self, device):
        self.cl = ctypes.CDLL("libOpenCL.so.1")
        self.context, unit = c_void_p(), c_void_p()
        own = c_void_p(device._core.own_stream().handle)
        for name, value in (CL_QUEUE_CONTEXT, self.context), (CL_QUEUE_DEVICE, unit):
            assert self.cl.clGetCommandQueueInfo(own, name, c_size_t(8), byref(value), None) == 0
        self.cl.clCreateCommandQueue.restype = self.cl.clCreateUserEvent.restype = c_void_p
        self.ptr = self.cl.clCreateCommandQueue(self.context, unit, ctypes.c_uint64(0), None)
        assert self.ptr

    def synchronize(self):
        assert self.cl.clFinish(c_void_p(self.ptr)) == 0

    @contextlib.contextmanager
    def made_current(self):
        before, Queue.current = Queue.current, self
        try:
            yield
        finally:
            self.synchronize()
            Queue.current = before

    @contextlib.contextmanager
    def filling_late(self, x, values):
        """Queues a copy into a dense array, which is held up until the block ends."""
        gate, capsule = c_void_p(self.cl.clCreateUserEvent(self.context, None)), x.export()
        memory, source = c_void_p(tensor_in(capsule).data), c_void_p(values.ctypes.data)
        span = c_size_t(0), c_size_t(values.nbytes)
        assert (
            self.cl.clEnqueueWriteBuffer(c_void_p(self.ptr), memory, 0, *span, source, 1, byref(gate), None)
            == 0
        )
        try:
            yield
        finally:
            assert self.cl.clSetUserEventStatus(gate, 0) == 0


class Strided:
    """A view of a device buffer. NumPy works out where its elements lie, on a host array of the same size."""

    def __init__(self, buffer, host, shadow):
        self.buffer, self.host, self.shadow = buffer, host, shadow
        self.shape = shadow.shape

    @classmethod
    def empty(cls, shape, dtype):
        shadow = np.full(shape, 77, dtype)
        host = np.resize(shadow.reshape(-1).view(np.uint8), -(-shadow.nbytes // 4) * 4).view(np.float32)
        shadow = host.view(np.uint8)[: shadow.nbytes].view(dtype).reshape(shape)
        return cls(weftfft.Array.from_numpy(weftfft.default_device(), host), host, shadow)

    def like(self, shadow):
        return type(self)(self.buffer, self.host, shadow)

    def get(self):
        Queue.current.synchronize()
        self.host[...] = self.buffer.get()
        return self.shadow.copy()

    def __getitem__(self, index):
        return self.like(self.shadow[index])

    def __setitem__(self, index, values):
        values = values.get() if isinstance(values, Strided) else values
        self.get()
        self.shadow[index] = values
        self.buffer.set(self.host)

    def __imul__(self, factor):
        self[...] = self.get() * factor
        return self

    @property
    def T(self):
        return self.like(self.shadow.T)

    def reshape(self, shape):
        return self.like(self.shadow.reshape(shape))

    def view(self, dtype):
        return self.like(self.shadow.view(getattr(dtype, "numpy", dtype)))

    def __dlpack_device__(self):
        return self.buffer.__dlpack_device__()

    def export(self):
        capsule = self.buffer.view(0, self.shadow.dtype).__dlpack__(stream=-1)
        tensor_in(capsule).byte_offset = self.shadow.ctypes.data - self.host.ctypes.data
        return capsule


class CuPyArray(Strided):
    data = SimpleNamespace(device_id=0)
    device = contextlib.nullcontext()
    dtype = property(lambda self: self.shadow.dtype)
    strides = property(lambda self: self.shadow.strides)

    def __dlpack__(self, *, stream):
        assert stream == -1
        return self.export()


class TorchType:
    def __init__(self, name):
        self.numpy = np.dtype(name)
        self.itemsize = self.numpy.itemsize

    def __str__(self):
        return f"torch.{self.numpy}"


TORCH_TYPES = {name: TorchType(name) for name in ["int16", "float32", "float64", "complex64", "complex128"]}


class Tensor(Strided):
    is_cuda, requires_grad = True, False
    dtype = property(lambda self: TORCH_TYPES[self.shadow.dtype.name])

    def is_conj(self):
        return False

    is_neg = is_conj

    def get_device(self):
        return 0

    def stride(self):
        return tuple(stride // self.shadow.itemsize for stride in self.shadow.strides)

    def new_empty(self, shape, *, dtype):
        return self.empty(shape, dtype.numpy)


CUPY = SimpleNamespace(
    ndarray=CuPyArray,
    empty=CuPyArray.empty,
    cuda=SimpleNamespace(get_current_stream=lambda number: Queue.current),
)
TORCH = SimpleNamespace(
    Tensor=Tensor,
    autograd=SimpleNamespace(forward_ad=SimpleNamespace(unpack_dual=lambda x: SimpleNamespace(tangent=None))),
    compiler=SimpleNamespace(is_compiling=lambda: False),
    _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda number: Queue.current.ptr),
    cuda=SimpleNamespace(current_stream=lambda number: Queue.current, OutOfMemoryError=MemoryError),
    utils=SimpleNamespace(dlpack=SimpleNamespace(to_dlpack=Tensor.export)),
    **TORCH_TYPES,
)
