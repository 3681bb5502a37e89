"""The package's own device array."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._device import DLPACK_KINDS, Device, checked_device
from ._forms import NAMES, Element, Shape, ShapeLike, element_of, promoted, shape_of


def _checked_shape(extents: ShapeLike, element: Element) -> Shape:
    shape = shape_of(extents)
    if any(extent < 0 for extent in shape):
        raise ValueError(f"The shape {shape} has a negative extent.")
    if math.prod(shape) * element.itemsize >= 2**63:
        raise MemoryError(f"An array of the shape {shape} fits no device.")
    return shape


class Array:
    """A dense row-major array in a device's memory, on either back end. It starts out uninitialised.

    `dtype` is float32, float64, complex64 or complex128. Work on it is queued on the device's own stream.
    It has no operators: a `Map` does its arithmetic, and `from_dlpack` of CuPy or PyTorch
    takes it without a copy.
    """

    __slots__ = ("__weakref__", "_device", "_dtype", "_memory", "_shape", "_view")

    def __init__(self, device: Device, shape: ShapeLike, dtype: DTypeLike = "float32") -> None:
        self._device = checked_device(device)
        self._dtype = element_of(dtype)
        self._shape = _checked_shape(shape, self._dtype)
        self._memory = _native.Memory(device._core, self.nbytes)
        self._view = self._memory.view().recast(NAMES[self._dtype], self.size)

    @staticmethod
    def from_numpy(device: Device, values: ArrayLike) -> Array:
        """A copy of host values. Half precision becomes float32, and integers become float64."""
        values = np.asarray(values)
        array = Array(device, values.shape, promoted(values.dtype.name))
        array.set(values)
        return array

    @property
    def device(self) -> Device:
        """Where it is."""
        return self._device

    @property
    def shape(self) -> Shape:
        """Its extents."""
        return self._shape

    @property
    def dtype(self) -> Element:
        """The type of its elements."""
        return self._dtype

    @property
    def size(self) -> int:
        """The number of its elements."""
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        """The bytes that they take."""
        return self.size * self._dtype.itemsize

    def set(self, values: ArrayLike) -> None:
        """Copies host values in, broadcast to its shape, and waits."""
        converted = np.asarray(values).astype(self._dtype, casting="same_kind", copy=False)
        self._memory.upload(np.ascontiguousarray(np.broadcast_to(converted, self._shape)))

    def get(self) -> NDArray[Any]:
        """A copy on the host. It waits for the work that is queued."""
        values = np.empty(self._shape, self._dtype)
        self._memory.download(values)
        return values

    def view(self, shape: ShapeLike, dtype: DTypeLike | None = None) -> Array:
        """Its first bytes as an array of another shape, and perhaps another type."""
        other = object.__new__(Array)
        other._device = self._device
        other._dtype = self._dtype if dtype is None else element_of(dtype)
        other._shape = _checked_shape(shape, other._dtype)
        other._memory = self._memory
        other._view = self._view.recast(NAMES[other._dtype], other.size)
        return other

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("An array on a device reaches the host only as a copy.")
        return np.asarray(self.get(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_KINDS[self._device.backend], self._device.index

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """A capsule that shares its memory. Unless `stream` is -1, this waits for the work that is queued."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("DLPack shares the array where it is. Use get() for a copy on the host.")
        if stream != -1:
            self._device.synchronize()
        return _native.export_tensor(self._view, self._shape, *self.__dlpack_device__(), self._memory)

    def __repr__(self) -> str:
        return f"Array({self._device}, {self._shape}, {NAMES[self._dtype]!r})"
