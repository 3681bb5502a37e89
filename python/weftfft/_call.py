"""Brings the arrays of one call of an operator to its device, and the results back."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._array import Array
from ._device import Device
from ._forms import NAMES, Element, Shape, holds_densely, is_dense, promoted
from ._libraries import NUMPY, OWN, OWN_STREAM, Library, admit


class Form(NamedTuple):
    """What a call needs of an array. The alignment is in bytes; by default, that of an element."""

    shape: Shape
    element: Element
    alignment: int = 0
    # A call writes only the interior of such an array.
    ghosts: Shape = ()

    @property
    def has_ghosts(self) -> bool:
        return any(self.ghosts)

    def check_can_be_made(self, name: str) -> None:
        """For a result whose argument `name` was not given."""
        if self.has_ghosts:
            raise TypeError(f"The result has ghost cells, which the call does not set. Pass it as `{name}`.")


def form_of(x: Any) -> Form:
    """For operators that take the shape and type from an argument."""
    library, array = admit(x)
    return Form(tuple(array.shape), promoted(library.dtype_name(array.dtype)))


class Call:
    """Takes the arrays in turn. The first decides the library of a result that the caller did not pass."""

    def __init__(self, device: Device, on_host: bool) -> None:
        self._device = device
        self._on_host = on_host
        # All arrays that the work uses, which this keeps alive.
        self.arrays: list[tuple[Library, Any]] = []
        self._downloads: list[tuple[Array, Any]] = []
        self._waits = False
        self.result: Any = None

    def read(self, x: Any, name: str, form: Form) -> _native.View:
        return self._take(*admit(x), name, form, reads=True, writes=False)

    def update(self, x: Any, name: str, form: Form) -> _native.View:
        """An array that is read and written, and is the result."""
        self.result = x
        return self._take(*admit(x, True), name, form, reads=True, writes=True)

    def write(self, out: Any, form: Form, name: str = "out") -> _native.View:
        """The result: `out`, or a new array if that is None."""
        if out is not None:
            self.result = out
            return self._take(*admit(out, True), name, form, reads=form.has_ghosts, writes=True)
        form.check_can_be_made(name)
        if self.arrays:
            library, like = self.arrays[0]
            array = library.empty(like, form.shape, form.element)
            self.result = library.deliver(array)
        else:
            library = OWN
            array = self.result = Array(self._device, form.shape, form.element)
        return self._take(library, array, name, form, reads=False, writes=True)

    def start(self) -> _native.Stream:
        """The stream to run on: the arrays' own if they share one, and else the device's."""
        library, first = self.arrays[0] if self.arrays else (OWN, None)
        if library.has_stream and all(other is library for other, _ in self.arrays):
            return library.stream(first, self._device)
        self._waits = True
        for library, array in self.arrays:
            library.wait(array)
        return OWN_STREAM

    def finish(self) -> None:
        if self._waits:
            self._device.synchronize()
        for staged, array in self._downloads:
            if array.dtype == staged.dtype and array.flags.c_contiguous:
                staged._memory.download(array)
            else:
                array[...] = staged.get()

    def _take(
        self, library: Library, x: Any, name: str, form: Form, reads: bool, writes: bool
    ) -> _native.View:
        if x.shape != form.shape:
            raise ValueError(f"`{name}` has the shape {tuple(x.shape)}, and the call needs {form.shape}.")
        self.arrays.append((library, x))
        if library.on_host:
            return self._take_from_host(x, name, form, reads, writes)
        if self._on_host:
            raise TypeError(f"`{name}` is on a device, and the plan is for host arrays.")

        shape, element, alignment, _ = form
        device, _, strides, dtype = library.traits(x)
        if device is not self._device:
            raise ValueError(f"`{name}` is on {device}, and the call runs on {self._device}.")
        if dtype != library.dtype_for(element):
            raise TypeError(f"`{name}` holds {library.dtype_name(dtype)}, and the call needs {element}.")
        size = math.prod(shape)
        if size == 0:
            return _native.view_host(np.empty(0, element), True)
        if strides is None or is_dense(shape, strides, element.itemsize if library.strides_in_bytes else 1):
            view = library.view(x, 0, size, alignment or element.itemsize)
            if view is not None:
                return view
        if writes:
            raise ValueError(
                f"The call writes to `{name}`, which must be contiguous, and start at a multiple of "
                f"{alignment or element.itemsize} bytes."
            )
        return self._take(library, library.conform(x, shape, element), name, form, reads, writes)

    def _take_from_host(self, x: Any, name: str, form: Form, reads: bool, writes: bool) -> _native.View:
        shape, element = form[:2]
        can_read = not reads or np.can_cast(x.dtype, element, "same_kind")
        if not can_read or (writes and not np.can_cast(element, x.dtype, "same_kind")):
            raise TypeError(f"`{name}` holds {x.dtype}, and the call needs {NAMES[element]}.")
        if writes and not x.flags.writeable:
            raise ValueError(f"`{name}` is read-only, and the call writes to it.")
        if self._on_host:
            if not holds_densely(x, element):
                if writes:
                    raise ValueError(f"The call writes to `{name}`, which must be aligned, dense {element}.")
                x = NUMPY.conform(x, shape, element)
                self.arrays.append((NUMPY, x))
            return _native.view_host(x, x.flags.writeable)

        if writes and any(np.shares_memory(x, other) for _, other in self._downloads):
            raise ValueError(f"`{name}` overlaps another array that the call writes to.")
        staged = Array(self._device, shape, element)
        self.arrays.append((OWN, staged))
        if reads:
            staged.set(x)
        if writes:
            self._downloads.append((staged, x))
        return staged._view
