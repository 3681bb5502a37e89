"""The geometry of a scan, and the projector between it and a volume."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._box import Box, box_at, box_shape
from ._call import Form
from ._correction import positions_in
from ._device import Device, checked_device, default_device
from ._forms import FLOAT32, Shape, bytes_of, shape_of
from ._memory_use import MemoryUse
from ._operator import Collective, both_ways

if TYPE_CHECKING:
    from mpi4py.MPI import Comm


@dataclass(frozen=True, eq=False)
class Geometry:
    """A stack of sinograms, one for each of the detector's rows that this rank has.

    `angles` are in radians, in any order and at any spacing. `center` is the column onto which the rotation
    axis projects: by default `columns // 2`. `slice_width` is by default `columns`. `left_out` has the
    positions of projections that hold no measurement, whose weight goes to the others. `tilt` is the angle in
    radians between the rotation axis and the detector's columns, and `height` the number of slices: by
    default `rows`.
    """

    angles: ArrayLike
    rows: int
    columns: int
    center: float | None = None
    slice_width: int | None = None
    left_out: Sequence[int] = ()
    tilt: float | None = None
    height: int | None = None

    @property
    def sinogram_shape(self) -> Shape:
        """Angles x rows x columns."""
        return np.size(self.angles), self.rows, self.columns

    @property
    def slice_shape(self) -> Shape:
        """Height x slice width x slice width."""
        width = self.columns if self.slice_width is None else self.slice_width
        return self.rows if self.height is None else self.height, width, width

    def _core(self) -> _native.Geometry:
        angles = np.asarray(self.angles, np.float64)
        if angles.ndim != 1:
            raise ValueError(f"The angles have the shape {angles.shape}; they must be one sequence.")
        rows, columns, height, width = shape_of((self.rows, self.columns, *self.slice_shape[:2]))
        left_out, tilt = positions_in(self.left_out), float(self.tilt or 0)
        return _native.Geometry(angles.tolist(), rows, columns, self.center, width, left_out, tilt, height)


class Projector(Collective):
    """The Radon transform and its adjoint, by Fourier gridding.

    The axis passes through the pixel (width // 2, width // 2) of a slice, x runs right and y up, and z is the
    slice's index less height // 2. A point projects to the column center + x cos(angle) + y sin(angle), and
    the row rows // 2 + z cos(tilt) + (y cos(angle) - x sin(angle)) sin(tilt).

    With `comm` and a geometry that has a `tilt`, even of 0, the geometry is that of the whole scan. Each rank
    then holds a box of both arrays, and calls are collective. With no `tilt`, each rank has its own rows.

    Args:
        budget: All that it may take on the device, besides the caller's arrays.
        residence: "host" streams NumPy arrays through the device in blocks.
        host_budget: As for a `Plan`, and like `transport` only where the ranks share the scan.
    """

    _core: _native.Projector

    def __init__(
        self,
        geometry: Geometry,
        *,
        budget: int | None = None,
        comm: Comm | None = None,
        device: Device | None = None,
        residence: str = "device",
        host_budget: int | None = None,
        transport: str | None = None,
    ) -> None:
        super().__init__(comm, device)

        def describe() -> tuple[_native.Geometry, _native.Options]:
            if (comm is None or geometry.tilt is None) and (host_budget, transport) != (None, None):
                raise ValueError("`host_budget` and `transport` need `comm`, and a geometry with a `tilt`.")
            options = _native.Options(
                residence=residence,
                memory_budget=bytes_of(budget),
                host_budget=bytes_of(host_budget),
                transport=transport,
            )
            return geometry._core(), options

        described, on = self._ranks.together(describe), self.device._core
        shares = self._ranks.gather(geometry.tilt is not None)
        if any(shares) != all(shares):
            raise ValueError("Some ranks have given the geometry a `tilt`, and others have not.")
        if all(shares) and comm is not None:
            self._core = _native.Projector(on, self._ranks.handle, *described)
            self._agreement = self._core.agreement() if self._ranks.are_several else None
        else:
            self._core = self._ranks.together(lambda: _native.Projector(on, None, *described))
        self._on_host = residence == "host"
        self._slice_box, self._sinogram_box = (box_at(*corners) for corners in self._core.boxes())
        slices, sinograms = (Form(box_shape(box), FLOAT32) for box in (self._slice_box, self._sinogram_box))
        self._linear = both_ways("project", "back_project", slices, sinograms, "slices", "sinograms")

    @staticmethod
    def device_bytes(geometry: Geometry, *, budget: int | None = None, device: Device | None = None) -> int:
        """What it takes on one device within that budget, or the least that it can take if that is more."""
        on = checked_device(device or default_device())._core
        return _native.Projector.device_bytes(on, geometry._core(), budget)

    def project(self, slices: Any, out: Any = None) -> Any:
        """Returns the sinograms, in `out` or a new array of the library of `slices`."""
        return self._map("project", slices, out)

    def back_project(self, sinograms: Any, out: Any = None) -> Any:
        """The adjoint of `project`. Returns the slices."""
        return self._map("back_project", sinograms, out)

    @property
    def slice_box(self) -> Box:
        """This rank's part of the volume: some rows of every slice."""
        return self._slice_box

    @property
    def sinogram_box(self) -> Box:
        """This rank's part of the scan: some whole projections."""
        return self._sinogram_box

    @property
    def memory(self) -> MemoryUse:
        """The bytes that it takes on this rank, without the caller's arrays."""
        return MemoryUse(*self._core.memory())
