"""What weftfft needs of each library whose arrays it takes. It imports none that the caller has not."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._array import Array
from ._device import DLPACK_BACKENDS, Device, default_device
from ._forms import NAMES, Element, Shape, dense_strides

# The device, the shape, and the strides and dtype in the library's own terms. No strides mean a dense array.
Traits: TypeAlias = tuple[Device, Shape, Shape | None, Any]

OWN_STREAM = _native.Stream()


class Library:
    """NumPy, and what the others share with it. The methods take arrays that `admit` has returned."""

    on_host = True
    # Whether the library knows the stream that a call runs on. If not, a call must wait for its work.
    has_stream = False
    strides_in_bytes = True
    shortage: tuple[type[Exception], ...] = (MemoryError,)

    def admit(self, x: Any, written: bool) -> tuple[Library, Any]:
        """The array in a form whose memory holds its values, and the library that serves that."""
        if written and not isinstance(x, np.ndarray):
            raise TypeError(f"The call writes to an array, which cannot be a {type(x).__name__}.")
        return self, np.asarray(x)

    def deliver(self, x: Any) -> Any:
        """A result as the caller gets it."""
        return x

    def traits(self, x: Any) -> Traits:
        return default_device(), x.shape, None, x.dtype

    def dtype_name(self, dtype: Any) -> str:
        return str(dtype.name)

    def dtype_for(self, element: Element) -> Any:
        return element

    def empty(self, like: Any, shape: Shape, element: Element) -> Any:
        return np.empty(shape, element)

    def conform(self, x: Any, shape: Shape, element: Element) -> Any:
        """A dense copy of this type, cropped or padded with zeros at the end of each axis."""
        copy = self.empty(x, shape, element)
        if x.shape == shape:
            copy[...] = x
            return copy
        shared = tuple(map(min, shape, x.shape))
        if shared != shape:
            copy[...] = 0
        part = tuple(map(slice, shared))
        copy[part] = x[part]
        return copy

    def scale(self, x: Any, factor: float) -> None:
        x *= factor

    def recast(self, x: Any, shape: Shape, element: Element) -> Any:
        """The first bytes of a dense array, as another."""
        size = math.prod(shape)
        needed = -(-size * element.itemsize // x.dtype.itemsize)
        return x.reshape(-1)[:needed].view(self.dtype_for(element))[:size].reshape(shape)

    def view(self, x: Any, first: int, size: int, alignment: int) -> _native.View | None:
        """Device memory from the element `first` on, or None if that is not aligned."""
        raise NotImplementedError

    def stream(self, x: Any, device: Device) -> _native.Stream:
        return OWN_STREAM

    def wait(self, x: Any) -> None:
        """Waits until the device's own stream may use the array."""

    def release_memory(self, x: Any) -> None:
        """Hands back memory on the array's device that the library keeps for later."""


NUMPY = Library()


class _Own(Library):
    on_host = False
    has_stream = True
    strides_in_bytes = False

    def admit(self, x: Any, written: bool) -> tuple[Library, Any]:
        return self, x

    def traits(self, x: Array) -> Traits:
        return x._device, x._shape, None, x._dtype

    def empty(self, like: Array, shape: Shape, element: Element) -> Array:
        return Array(like.device, shape, element)

    # An Array has no kernels of its own, so these two go through the host.
    def conform(self, x: Array, shape: Shape, element: Element) -> Array:
        return Array.from_numpy(x.device, NUMPY.conform(x.get(), shape, element))

    def scale(self, x: Array, factor: float) -> None:
        x.set(x.get() * factor)

    def recast(self, x: Array, shape: Shape, element: Element) -> Array:
        return x.view(shape, element)

    def view(self, x: Array, first: int, size: int, alignment: int) -> _native.View | None:
        return x._view


def _device_of(x: Any) -> Device:
    kind, index = x.__dlpack_device__()
    if kind not in DLPACK_BACKENDS:
        raise NotImplementedError(
            f"The array is on neither CUDA nor OpenCL, but DLPack's device type {kind}."
        )
    return Device(DLPACK_BACKENDS[kind], index)


@dataclass(frozen=True)
class _Tensor:
    original: Any
    capsule: object
    device: Device
    shape: Shape
    strides: Shape
    dtype: Element


class _Foreign(_Own):
    """Any other library with DLPack. Its results are `Array`s."""

    has_stream = False

    def admit(self, x: Any, written: bool) -> tuple[Library, Any]:
        if x.__dlpack_device__()[0] not in DLPACK_BACKENDS:
            return NUMPY.admit(x, written)
        device = _device_of(x)
        capsule = x.__dlpack__(stream=device._core.own_stream().handle)
        shape, strides, name = _native.describe_tensor(capsule)
        steps = dense_strides(shape) if strides is None else tuple(strides)
        return self, _Tensor(x, capsule, device, tuple(shape), steps, np.dtype(name))

    def traits(self, x: Any) -> Traits:
        return x.device, x.shape, x.strides if isinstance(x, _Tensor) else None, x.dtype

    def conform(self, x: Any, shape: Shape, element: Element) -> Array:
        raise NotImplementedError(
            f"weftfft cannot copy a {type(x.original).__name__}. Pass a contiguous, aligned one of the "
            f"shape {shape} and the dtype {element}."
        )

    def recast(self, x: Any, shape: Shape, element: Element) -> Array:
        raise NotImplementedError(f"weftfft cannot work in place in a {type(x.original).__name__}.")

    def view(self, x: Any, first: int, size: int, alignment: int) -> _native.View | None:
        return x._view if isinstance(x, Array) else _native.view_tensor(x.capsule, first, size, alignment)


class _Streamed(Library):
    """A library with a current stream for each device."""

    on_host = False
    has_stream = True

    def __init__(self) -> None:
        self._devices: dict[int, Device] = {}

    def _meet(self, x: Any, number: int) -> Device:
        return self._devices.setdefault(number, _device_of(x))


class _CuPy(_Streamed):
    def __init__(self, cupy: Any) -> None:
        super().__init__()
        self._cupy = cupy
        self._current_stream = cupy.cuda.get_current_stream

    def admit(self, x: Any, written: bool) -> tuple[Library, Any]:
        return self, x

    def traits(self, x: Any) -> Traits:
        number = x.data.device_id
        return self._devices.get(number) or self._meet(x, number), x.shape, x.strides, x.dtype

    # CuPy allocates and computes on the current device, which need not be the array's.
    def empty(self, like: Any, shape: Shape, element: Element) -> Any:
        with like.device:
            return self._cupy.empty(shape, element)

    def conform(self, x: Any, shape: Shape, element: Element) -> Any:
        with x.device:
            return super().conform(x, shape, element)

    def scale(self, x: Any, factor: float) -> None:
        with x.device:
            x *= factor

    def view(self, x: Any, first: int, size: int, alignment: int) -> _native.View | None:
        return _native.view_tensor(x.__dlpack__(stream=-1), first, size, alignment)

    def stream(self, x: Any, device: Device) -> _native.Stream:
        return device._core.stream(self._current_stream(x.data.device_id).ptr)

    def wait(self, x: Any) -> None:
        self._current_stream(x.data.device_id).synchronize()

    def release_memory(self, x: Any) -> None:
        with x.device:
            self._cupy.get_default_memory_pool().free_all_blocks()


class _TorchOnHost(Library):
    def __init__(self, torch: Any) -> None:
        self._torch = torch

    def deliver(self, x: Any) -> Any:
        return self._torch.from_numpy(x)


class _Torch(_Streamed):
    strides_in_bytes = False

    def __init__(self, torch: Any) -> None:
        super().__init__()
        self._torch = torch
        self._on_host = _TorchOnHost(torch)
        self._dtypes = {element: getattr(torch, name) for element, name in NAMES.items()}
        self._unpack_dual = torch.autograd.forward_ad.unpack_dual
        self._export = torch.utils.dlpack.to_dlpack
        # The public way makes a Stream object, which takes several microseconds.
        self._current_handle = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
            lambda number: torch.cuda.current_stream(number).cuda_stream
        )
        self.shortage = (MemoryError, torch.cuda.OutOfMemoryError)

    def admit(self, x: Any, written: bool) -> tuple[Library, Any]:
        if self._unpack_dual(x).tangent is not None:
            raise NotImplementedError("weftfft has no forward mode of differentiation. Use backward().")
        if x.requires_grad:
            if self._torch.is_grad_enabled():
                raise NotImplementedError("No gradients flow to this argument. Pass tensor.detach().")
            x = x.detach()
        # A lazy conjugate or negative shares the memory of the values before it.
        if x.is_conj() or x.is_neg():
            if written:
                raise ValueError("The call cannot write to a tensor that is a lazy conjugate or negative.")
            x = x.resolve_conj().resolve_neg()
        if x.is_cuda:
            return self, x
        if not written and x.dtype in (self._torch.bfloat16, self._torch.complex32):
            x = x.to(self._torch.complex64 if x.is_complex() else self._torch.float32)
        return self._on_host, x.numpy()

    def traits(self, x: Any) -> Traits:
        number = x.get_device()
        return self._devices.get(number) or self._meet(x, number), x.shape, x.stride(), x.dtype

    def dtype_name(self, dtype: Any) -> str:
        return str(dtype).removeprefix("torch.")

    def dtype_for(self, element: Element) -> Any:
        return self._dtypes[element]

    def empty(self, like: Any, shape: Shape, element: Element) -> Any:
        return like.new_empty(shape, dtype=self._dtypes[element])

    def view(self, x: Any, first: int, size: int, alignment: int) -> _native.View | None:
        return _native.view_tensor(self._export(x), first, size, alignment)

    def stream(self, x: Any, device: Device) -> _native.Stream:
        return device._core.stream(self._current_handle(x.get_device()))

    def wait(self, x: Any) -> None:
        self._torch.cuda.current_stream(x.get_device()).synchronize()

    def release_memory(self, x: Any) -> None:
        self._torch.cuda.empty_cache()


OWN = _Own()
_FOREIGN = _Foreign()
_by_type: dict[type, Library] = {np.ndarray: NUMPY, Array: OWN}


def _library_for(kind: type) -> Library:
    for name, base_name, make in (("cupy", "ndarray", _CuPy), ("torch", "Tensor", _Torch)):
        base = getattr(sys.modules.get(name), base_name, None)
        if base is not None and issubclass(kind, base):
            return _by_type.get(base) or _by_type.setdefault(base, make(sys.modules[name]))
    if issubclass(kind, Array):
        return OWN
    return _FOREIGN if hasattr(kind, "__dlpack_device__") and not issubclass(kind, np.ndarray) else NUMPY


def is_traced(x: Any) -> bool:
    """Whether PyTorch records what is done to `x`, for a gradient or to compile it."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(x, torch.Tensor):
        return False
    return bool((x.requires_grad and torch.is_grad_enabled()) or torch.compiler.is_compiling())


def admit(x: Any, written: bool = False) -> tuple[Library, Any]:
    """Finds the library of anything that a caller passes as an array. See `Library.admit`."""
    kind = type(x)
    return (_by_type.get(kind) or _by_type.setdefault(kind, _library_for(kind))).admit(x, written)
