"""Parallel-beam tomography in float32.

Projections and sinograms are one array, in the order of a scan: angles x rows x columns. Slices are height x
slice width x slice width. Making an operator compiles and allocates all that its calls need, or raises
MemoryError if that exceeds `budget`, by default what is free. Its `device_bytes` gives the amount beforehand.

Each rank works on rows of its own, so only `Algebra` and a tilted `Projector` communicate. With `comm`,
making any operator is collective, and its device is by default `device_for_rank(comm)`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._call import Call, Form, form_of
from ._correction import (
    BadFrames,
    Correction,
    RepairCounts,
    average_frames,
    device_for,
    find_bad_frames,
)
from ._device import Device, checked_device, default_device
from ._forms import FLOAT32, Shape, ShapeLike, real_of, shape_of
from ._operator import Collective, Operator
from ._projector import Geometry, Projector
from ._reconstruct import Reconstruction, reconstruct
from ._scan import Scan

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

__all__ = [
    "Algebra",
    "BadFrames",
    "Correction",
    "Geometry",
    "ImageFilter",
    "Paganin",
    "Projector",
    "RampFilter",
    "Reconstruction",
    "RepairCounts",
    "Retrieval",
    "Scan",
    "StripeFilter",
    "Unsharp",
    "average_frames",
    "field_width",
    "find_bad_frames",
    "find_center",
    "reconstruct",
    "volume_filtering",
]


def field_width(geometry: Geometry) -> int:
    """The `slice_width` that holds all that the scan has seen: more than `columns` for a half acquisition."""
    return _native.field_width(geometry._core())


@dataclass(frozen=True)
class Paganin:
    """Phase retrieval for one material. The distance to the detector and the pixel size are in metres."""

    delta_over_beta: float
    energy_kev: float
    distance: float
    pixel_size: float


@dataclass(frozen=True)
class Unsharp:
    """(1 + coefficient) image - coefficient Gaussian(image), with `sigma` in pixels."""

    sigma: float
    coefficient: float


@dataclass(frozen=True)
class Retrieval:
    """What is done to the transmission before the log: either of these, or both."""

    paganin: Paganin | None = None
    unsharp: Unsharp | None = None

    @property
    def margin(self) -> int:
        """The pixels on each side that bear on a pixel's result."""
        return self._core().margin()

    def _core(self) -> _native.Retrieval:
        return _native.Retrieval(*astuple(self))


class _Filtering(TypedDict):
    shape: Shape
    kinds: Sequence[str]
    multiplier: str
    parameters: Mapping[str, float]
    padded_shape: Sequence[int]
    padding: str


def volume_filtering(shape: ShapeLike, retrieval: Retrieval) -> _Filtering:
    """The retrieval along all three axes of a volume, for `Filter(**volume_filtering(...), comm=comm)`."""
    shape = shape_of(shape)
    kinds, text, values, padded, padding = _native.volume_filtering(shape, retrieval._core())
    return _Filtering(
        shape=shape, kinds=kinds, multiplier=text, parameters=values, padded_shape=padded, padding=padding
    )


def _core_of(device: Device | None) -> _native.Device:
    return checked_device(device or default_device())._core


def find_center(geometry: Geometry, sinograms: Any, *, device: Device | None = None) -> float:
    """The column of the rotation axis, from sinograms of attenuation that span half a turn or more.

    `device` is by default that of the sinograms, or for a host array `default_device()`.
    """
    device = device_for(sinograms, device)
    call = Call(device, False)
    view = call.read(sinograms, "sinograms", Form(geometry.sinogram_shape, FLOAT32))
    return _native.find_center(device._core, geometry._core(), view, call.start())


_Core = _native.ImageFilter | _native.StripeFilter | _native.RampFilter


class _StackFilter(Operator):
    def _make(self, make: Callable[[_native.Device], tuple[_Core, Shape]]) -> None:
        self._core, self._shape = self._ranks.together(lambda: make(self.device._core))

    def apply(self, stack: Any) -> Any:
        """Filters the stack in place, and returns it."""
        return self._filter(self._core.apply, stack)

    def _filter(self, work: Callable[..., None], stack: Any) -> Any:
        form = Form(self._shape, FLOAT32)
        return self._run(work, lambda call: (call.update(stack, "stack", form),))


class ImageFilter(_StackFilter):
    """The retrieval on each image of a stack of images x rows x columns, whose edges are continued."""

    def __init__(
        self,
        shape: ShapeLike,
        retrieval: Retrieval,
        *,
        budget: int | None = None,
        comm: Comm | None = None,
        device: Device | None = None,
    ) -> None:
        super().__init__(comm, device)
        self._make(
            lambda on: (_native.ImageFilter(on, shape_of(shape), retrieval._core(), budget), shape_of(shape))
        )

    @staticmethod
    def device_bytes(shape: ShapeLike, retrieval: Retrieval, *, device: Device | None = None) -> int:
        """What such a filter takes on the device, without the caller's arrays."""
        return _native.ImageFilter.device_bytes(_core_of(device), shape_of(shape), retrieval._core())


class StripeFilter(_StackFilter):
    """Removes from each sinogram the offsets of up to `widest` adjacent columns, which become rings."""

    _core: _native.StripeFilter

    def __init__(
        self,
        geometry: Geometry,
        widest: int = 5,
        *,
        budget: int | None = None,
        comm: Comm | None = None,
        device: Device | None = None,
    ) -> None:
        super().__init__(comm, device)
        self._make(
            lambda on: (_native.StripeFilter(on, geometry._core(), widest, budget), geometry.sinogram_shape)
        )

    @staticmethod
    def device_bytes(geometry: Geometry, *, device: Device | None = None) -> int:
        """What such a filter takes on the device, without the caller's arrays."""
        return _native.StripeFilter.device_bytes(_core_of(device), geometry._core())

    def apply_to_transmission(self, stack: Any) -> Any:
        """As `apply`, before the log. An `ImageFilter` would spread the stripes, so it comes after this."""
        return self._filter(self._core.apply_to_transmission, stack)


class RampFilter(_StackFilter):
    """Makes back-projection the inverse of projection.

    `window` is "none", "shepp_logan", "cosine", "hamming" or "hann". `extension` is what lies beyond the ends
    of the rows: a "cylinder" that is fitted to each sinogram, or "zero", which makes the filter linear.
    """

    def __init__(
        self,
        geometry: Geometry,
        window: str = "none",
        *,
        extension: str = "cylinder",
        budget: int | None = None,
        comm: Comm | None = None,
        device: Device | None = None,
    ) -> None:
        super().__init__(comm, device)
        self._make(
            lambda on: (
                _native.RampFilter(on, geometry._core(), window, budget, extension),
                geometry.sinogram_shape,
            )
        )

    @staticmethod
    def device_bytes(geometry: Geometry, *, device: Device | None = None) -> int:
        """What such a filter takes on the device, without the caller's arrays."""
        return _native.RampFilter.device_bytes(_core_of(device), geometry._core())


class Algebra(Collective):
    """A solver's arithmetic on vectors that are spread over the ranks of `comm`, or on one device.

    The arrays of a call have the shape and the type of `y`, unless it says otherwise, and may be empty. The
    result is `out`, which may be an operand, or else a new array.
    """

    _core: _native.Algebra

    def __init__(self, *, comm: Comm | None = None, device: Device | None = None) -> None:
        super().__init__(comm, device)
        self._core = _native.Algebra(self.device._core, self._ranks.handle)
        if self._ranks.are_several:
            self._agreement = self._core.agreement()

    @staticmethod
    def device_bytes() -> int:
        """What it takes on the device."""
        return _native.Algebra.device_bytes()

    def combine(self, a: float, x: Any, b: float, y: Any, out: Any = None) -> Any:
        """The sum a x + b y, with real factors. An operand whose factor is 0 is not read."""
        form = form_of(y)
        return self._run(
            self._core.combine,
            lambda call: (
                float(a),
                call.read(x, "x", form),
                float(b),
                call.read(y, "y", form),
                call.write(out, form),
            ),
        )

    def multiply(self, x: Any, y: Any, out: Any = None) -> Any:
        """The product of each element. `x` may be real where `y` is complex."""
        return self._pair(self._core.multiply, x, "x", form_of(x).element.kind == "f", y, out)

    def set_modulus(self, modulus: Any, y: Any, out: Any = None) -> Any:
        """The real `modulus` with the phase of the complex `y`, which is 0 where `y` is."""
        return self._pair(self._core.set_modulus, modulus, "modulus", True, y, out)

    def dot(self, x: Any, y: Any) -> float:
        """Collective. The real part of the sum of conj(x) y over all ranks, with the same bits on each."""

        def arguments(call: Call) -> tuple[_native.View, _native.View]:
            form = form_of(y)
            second = call.read(y, "y", form)
            return second if x is y else call.read(x, "x", form), second

        return float(self._call("dot", arguments))

    def norm(self, x: Any) -> float:
        """Collective. The square root of `dot(x, x)`."""
        return math.sqrt(self.dot(x, x))

    def _pair(self, work: Callable[..., None], x: Any, name: str, is_real: bool, y: Any, out: Any) -> Any:
        form = form_of(y)
        first = Form(form.shape, real_of(form.element)) if is_real else form
        return self._run(
            work, lambda call: (call.read(x, name, first), call.read(y, "y", form), call.write(out, form))
        )
